"""HTML pages from Jinja templates. Every value is escaped, so a user's text stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(package: str, template: str = "page.html", /, **values: Any) -> str:
    """Fill a template that lies in the package's folder."""
    loader = PackageLoader(package, ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return pages.get_template(template).render(values)
