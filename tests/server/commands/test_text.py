import re


def test_replies_are_words_and_rounded_figures(server, trial, tryandsee):
    def printed(action):
        return tryandsee("manage", action, "--data", server.settings.data).stdout

    standing = printed("standing")

    assert standing.startswith(server.do("standing", trial[0])["sentence"])
    assert re.search(r"^alpha +\d+ +0\.\d{3} ", standing, re.M)
    for text in standing, *map(printed, ("plan", "engines", "progress", "trials", "clients")):
        assert not re.search(r"[{\[]|\d\.\d{6}|None\b(?!\.)|True|False", text), text
