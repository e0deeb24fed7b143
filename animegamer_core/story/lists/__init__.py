"""Shot lists as people have them: lines, sentences, spreadsheets and screenplays.

Each format gives drafts. A `Reader` then makes lines of them, with a world's words.
"""
