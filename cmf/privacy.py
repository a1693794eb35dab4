"""Switches that stop our dependencies from reporting to their makers.

Each library reads its switch once, when it is imported. The package sets them as it loads, so they hold in every
process that runs our code: a command, the app, a job's worker and a cluster's worker.
"""

import os

SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime would store a device id, and send events to Microsoft.
    "HF_HUB_DISABLE_TELEMETRY": "1",  # The hub's client would say which programs and libraries are in use.
}


def turn_telemetry_off() -> None:
    os.environ.update(SWITCHES)
