"""Who is in a recording, and who speaks when."""
