"""Everything that is drawn: the widget, plots and reports."""
