"""One HTML file that shows a published warehouse and needs no network."""
