"""Puts a model in front of people: as a JavaScript module, a form, or an HTTP API.

`packing` turns a model into plain data, which the interpreter in js/ runs, and `bundles` joins the
two into one file. `api` answers over HTTP with the runtime itself, and so serves any model.
"""
