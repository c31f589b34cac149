"""Tells nbval the only things in a lesson's output that may differ from machine to machine."""

EXEMPT = {
    r"base64,[A-Za-z0-9+/=]+": "base64,PICTURE",  # A picture's text/plain form is compared.
    r"(?s)<!--varies-->.*?<!--/varies-->": "VARIES",  # what ssalab.varies marks, in HTML
    r"(\n~.*)+": "\nVARIES",  # and in text
}


def pytest_collectstart(collector):
    if hasattr(collector, "sanitize_patterns"):
        collector.sanitize_patterns.update(EXEMPT)
