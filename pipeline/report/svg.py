"""Builds SVG as a tree, so that no name can become markup."""

from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from pipeline.console import printable


def canvas(width: float, height: float, label: str) -> Element:
    return Element("svg", {"viewBox": f"0 0 {width:g} {height:g}", "role": "img", "aria-label": printable(label)})


def shape(parent: Element, tag: str, style: str, **attributes: float | str) -> Element:
    """`style` is its CSS class."""
    texts = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, {"class": style, **texts})


def text(parent: Element, style: str, at: complex, words: str, anchor: str = "middle") -> None:
    shape(parent, "text", style, x=at.real, y=at.imag, text_anchor=anchor).text = printable(words)


def points(*places: complex) -> str:
    return " ".join(f"{place.real:.1f},{place.imag:.1f}" for place in places)


def markup(drawing: Element) -> Markup:
    return Markup(tostring(drawing, "unicode"))
