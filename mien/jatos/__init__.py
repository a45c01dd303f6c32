"""A study on a JATOS server, which does the serving and the storing.

`archive` writes what JATOS imports, and `records` what the study keeps of that. `page/` is what runs in a participant's
browser. `results` reads JATOS's export, `replay` turns one person's lines into a session, and `merging` stores those.
"""
