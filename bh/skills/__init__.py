"""Skills: a run that was driven once, kept as a file and replayed with arguments and no model."""
