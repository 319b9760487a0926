"""Parts that several pages or dialogs use."""
