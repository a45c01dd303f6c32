"""Responses that were collected elsewhere: from a table to people, and from people to tidy rows.

layouts    which way a table lies, as one entry a response      columns    which column is which
faces      which face a cell names                              values     what each entry says
scales     which scale the ratings are on                       reading    all of these, as one batch of people
admission  which of a batch are new, and may be pooled          store      batches on disk, and as tidy rows
"""
