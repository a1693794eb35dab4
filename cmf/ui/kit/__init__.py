"""What every page is built from: the URL, controls, tables, figures and jobs."""
