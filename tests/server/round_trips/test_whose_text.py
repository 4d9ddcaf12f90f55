"""Slips that the untidy agency found, each in its shortest form."""

import re

from postedit.files import UserFile
from tests.restoring import back_up, restore
from tests.server.round_trips.tools import confirm, in_phrase, post_edited, unstamped


def delivery(job):
    return UserFile(job.file.name, job.do("download", file=job.file.name))


def type_in_the_editor(job, place, text):
    segment = job.editor.segments()[place]
    job.editor.versions[segment["id"]] = segment.get("version", "")
    assert not job.editor.send(job.editor.visit(segment["id"], text))["rejected"]


def test_a_review_of_the_delivery_asks_only_where_the_text_may_be_newer(undated):
    undated.take(post_edited(undated.start()))
    review = confirm(delivery(undated), {0: "Geprüft.", 1: "Auch geprüft."})
    type_in_the_editor(undated, 0, "Später verbessert.")
    outcome = undated.take(review, name="Rita", step="review")
    assert (outcome["used"], outcome["not_used"]) == (1, {"unknown_copy": 1})
    assert undated.delivered()[:2] == ["Später verbessert.", "Auch geprüft."] and undated.conflicts() == [1]
    undated.do("answer-return", number=outcome["id"], use="returned")
    assert undated.delivered()[0] == "Geprüft." and undated.observations()[0].target == "Später verbessert."


def test_an_older_review_copy_without_its_stamp_replaces_no_later_edit(undated):
    undated.take(post_edited(undated.start()))
    older = UserFile("manual.xlf", undated.do("review-copy", file="manual.xlf", reviewer="Rita"))
    type_in_the_editor(undated, 0, "Später verbessert.")
    undated.do("review-copy", file="manual.xlf", reviewer="Rita")
    assert undated.take(unstamped(confirm(older, {0: "Geprüft."})), name="Rita", step="review")["question"]
    assert undated.delivered()[0] == "Später verbessert."


def test_returned_work_that_clashes_is_paid(job):
    job.do("set-rate", amount="0.10", currency="EUR")
    package = job.start()
    job.take(confirm(delivery(job), {0: "Vom Prüfer."}), name="Rita", step="review")
    assert job.take(in_phrase(confirm(package, {0: "Eins."})))["not_used"] == {"changed_since": 1}
    assert job.owed() == {"T1": 0.70}


def test_undoing_an_import_under_the_wrong_name_leaves_the_right_one(job):
    copy = UserFile("manual.mxliff", job.do("review-copy", file="manual.mxliff", reviewer="Rita"))
    review = confirm(copy, {0: "Geprüft."})
    wrong = job.take(review)
    job.take(review, name="Rita", step="review")
    job.do("undo-return", number=wrong["id"])
    assert job.delivered()[0] == "Geprüft."


def test_a_reviewers_next_return_settles_nothing_that_lay_beneath_her_conflict(undated):
    undated.take(post_edited(undated.start()))
    editor, review = undated.editor, confirm(delivery(undated), {0: "Geprüft."})
    segment = editor.segments()[0]
    type_in_the_editor(undated, 0, "Nie gesehen.")
    undated.take(review, name="Rita", step="review")
    editor.run, editor.versions[segment["id"]] = "laptop", segment["version"]
    editor.send(editor.visit(segment["id"], "Vom Laptop."))
    copy = UserFile("manual.xlf", undated.do("review-copy", file="manual.xlf", reviewer="Rita"))
    undated.take(confirm(copy, {0: "Geprüft."}), name="Rita", step="review")
    assert undated.delivered()[0] == "Geprüft."
    assert [conflict["text"] for conflict in editor.segments()[0].get("conflicts", [])] == ["Nie gesehen."]


def test_a_copy_that_a_restore_has_forgotten_is_not_taken_for_a_later_one(undated):
    type_in_the_editor(undated, 0, "Nie gesehen.")
    later = undated.start()
    forgotten = UserFile(later.name, re.sub(rb'(tryandsee:package="\w+-)\w+', rb"\g<1>000000000000", later.data))
    outcome = undated.take(confirm(forgotten, {0: "Aus der alten Kopie.", 1: "Zwei."}))
    assert (outcome["used"], outcome["not_used"]) == (1, {"changed_since": 1})
    assert undated.delivered()[:2] == ["Nie gesehen.", "Zwei."] and undated.conflicts() == [1]


def test_a_review_of_text_that_a_restore_has_lost_replaces_no_later_saving(undated):
    first = post_edited(undated.start())
    backup = back_up(undated.server)
    undated.take(first)
    review = confirm(delivery(undated), {1: "Geprüft."})
    restore(undated.server, backup)
    undated.take(confirm(first, {0: "Später verbessert."}))
    assert undated.take(review, name="Rita", step="review")["question"]
    assert undated.delivered()[0] == "Später verbessert."


def test_work_in_a_forgotten_copy_is_not_credited_to_the_engines_that_were_drawn_since(job):
    backup = back_up(job.server)
    forgotten = post_edited(job.start())
    restore(job.server, backup)
    job.start()
    assert job.take(forgotten)["used"] and all(work.excluded for work in job.observations())
