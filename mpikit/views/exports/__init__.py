"""A run in a form that is used outside a notebook."""
