"""`crosscam report`: one HTML file that needs nothing else. sections.py gathers it, and page.py lays it out."""
