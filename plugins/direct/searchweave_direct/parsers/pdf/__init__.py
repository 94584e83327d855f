"""A PDF as a person sees it. Every character comes from PDFium, and layout only rearranges words."""

from searchweave_direct.parsers.pdf.document import read_pdf

__all__ = ["read_pdf"]
