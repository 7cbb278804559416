"""Sphinx's settings for the manual, which `make docs` builds into build/site/."""

import re

from tafa import __version__

project, release = "tafa", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", "tafa", False
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order, autodoc_typehints = "bysource", "none"
napoleon_use_ivar = True


def add_sidebar(app, name, source):
    """Make the sidebar from the lists of index.md, so that this page reads well as a plain file."""
    for section in source[0].split("\n## ") if name == "index" else ():
        if pages := "\n".join(re.findall(r"^- \[.*?\]\((.*?)\.md\)", section, re.M)):
            caption = section.partition("\n")[0]
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_sidebar)
