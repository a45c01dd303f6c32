"""A study in participants' browsers: its settings, the table of recruitment ids, and the server behind mien serve."""
