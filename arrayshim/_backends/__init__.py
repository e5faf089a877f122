"""A folder for each backend, and ``gpu`` for what the two GPU backends share."""
