"""CMF Explorer's app: `streamlit run app.py`. It imports little, so that the server answers at once."""

import streamlit as st
from starlette.middleware import Middleware

from cmf.ui import access, routes, tuning, warming


def main() -> None:
    warming.wait_for_frame()
    from cmf.ui import frame

    frame.draw()


tuning.apply()
middleware = [Middleware(access.Guard), Middleware(warming.Herald)]
app = st.App(main, lifespan=warming.lifespan, middleware=middleware, routes=routes.ROUTES)
