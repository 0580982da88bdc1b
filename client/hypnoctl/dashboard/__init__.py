"""One HTML file that shows a namespace, and needs no server or network."""
