"""CMF Explorer's app: `streamlit run app.py`. It imports little, so that the server answers at once."""

import streamlit as st
from starlette.middleware import Middleware

from cmf.ui.security import access
from cmf.ui.server import frame, routes, warming


def main() -> None:
    frame.draw()


warming.tune_interpreter()
middleware = [Middleware(access.Guard), Middleware(warming.Herald)]
app = st.App(main, lifespan=warming.lifespan, middleware=middleware, routes=routes.ROUTES)
