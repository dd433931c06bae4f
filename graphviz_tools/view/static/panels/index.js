// Each panel registers its own tabs, keys and actions.
