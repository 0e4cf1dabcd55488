"""Files that released versions wrote, in a folder for each release. They are never edited."""
