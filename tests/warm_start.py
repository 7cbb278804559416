"""Starts our commands from a process that has imported the large libraries already.

A tiny job spends nearly all its time on those imports. The server forks a child for each command,
and the child imports tafa afresh, in the command's own folder and environment.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import socketserver
import sys
import traceback

LIBRARIES = (
    *("bs4", "jinja2", "matplotlib.backends.backend_pdf", "pooch", "pyarrow.parquet", "seaborn"),
    *("sklearn.ensemble", "sklearn.feature_selection", "snakemake.cli", "smart_open"),
    "torch.optim.adamw",
)
# Installed as sitecustomize.py, this hands a command to the server before Python would run it.
CLIENT = """
import os, sys

command = sys.orig_argv[1:]
is_ours = command[:2] == ["-m", "tafa.study.job"] or command[0].endswith(("/snakemake", "/tafa"))
if is_ours and (address := os.environ.get("WARM_START")):
    import json, socket

    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2])
    environment = os.environ | {"CALLERS_GROUP": str(os.getpgid(0))}
    server.sendall(json.dumps([command, os.getcwd(), environment]).encode())
    server.shutdown(socket.SHUT_WR)
    os._exit(0 if server.recv(1) else 1)
"""


class Command(socketserver.StreamRequestHandler):
    def handle(self):
        os.setsid()
        for target, descriptor in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(descriptor, target)
        command, folder, environment = json.load(self.rfile)
        os.chdir(folder)
        os.environ.update(environment)
        sys.path.insert(0, environment["PYTHONPATH"])
        try:
            if hook := environment.get("IMPORT_FIRST"):
                importlib.import_module(hook)
            is_module = command[0] == "-m"
            sys.argv = command[is_module:]
            (runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
            status = 0
        except SystemExit as stop:
            status = stop.code
        except Exception:
            status = traceback.format_exc()
        if isinstance(status, str):
            print(status, file=sys.stderr)
        if not status:
            self.wfile.write(b".")


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


if __name__ == "__main__":
    with Server(sys.argv[1], Command) as server:
        gc.disable()
        for library in LIBRARIES:
            importlib.import_module(library)
        importlib.import_module("numba").njit(lambda: 0)()
        importlib.import_module("pydantic").TypeAdapter(int)
        gc.freeze()
        print("ready", flush=True)
        server.serve_forever()
