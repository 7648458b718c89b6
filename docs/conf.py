"""Sphinx's settings. The built site works from a folder, with no server and no network."""

project = "Saring"
extensions = ["myst_parser"]
myst_heading_anchors = 3
smartquotes = False  # which would turn the two hyphens of a flag into a dash

html_theme = "furo"
html_title = "Saring"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = html_show_copyright = html_use_index = False
# A summary means fetching its page, which a browser refuses to a page that was opened as a file.
html_show_search_summary = False
