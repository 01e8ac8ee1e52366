import pytest

from backoffice.operations import perform
from backoffice.phrases import Refusal, phrase
from deadlines.assign import reassign
from deadlines.standing import standing_of
from deadlines.waivers import reinstate, waive
from outbound.models import OutboundFile
from outbound.moves import fail, move
from outbound.requeue import RESEND_REJECTED
from outbound.statuses import Cause, Status
from outbound.stop import PAUSE
from outbound.tidy import CLEAR, DISMISS
from sta_connector.retention import prune
from staws.accounts import add_account
from tests.rig.files import act

JANUARY = {"period": "2027-01"}


def clear(file):
    assert perform(CLEAR, ids=[file.pk], by="operator").done


def why(deadline):
    return str(standing_of(deadline.occurrences.get(**JANUARY)).why)


def test_a_warning_comes_before_the_deadline_and_clears_only_on_acceptance(monthly, queue, sta, clock, state, alerts):
    clock("2027-02-04 17:59")
    assert (state(monthly), alerts()) == ("not_submitted", [])
    clock("2027-02-04 18:01")
    assert alerts() == ["at_risk"]
    file = queue(**JANUARY)
    assert (state(monthly), alerts()) == ("on_its_way", ["at_risk"])
    sta(file, 30)
    assert (state(monthly), alerts()) == ("on_its_way", ["at_risk"])
    sta(file, 35)
    assert (state(monthly), alerts()) == ("accepted", [])


def test_a_rejection_on_the_due_date_reopens_it(monthly, queue, sta, clock, state, alerts):
    clock("2027-02-05 10:00")
    file = sta(queue(**JANUARY), 65)
    assert (state(monthly), alerts()) == ("rejected", ["at_risk", "rejected"])
    clock("2027-02-05 17:50")
    sta(queue(corrects=file))
    clock("2027-02-06")
    assert (state(monthly), alerts()) == ("accepted", [])


def test_a_late_correction_of_january_does_not_meet_february(monthly, queue, sta, clock, state, alerts):
    clock("2027-02-05 10:00")
    file = sta(queue(**JANUARY), 65)
    clock("2027-03-05 10:00")
    assert (state(monthly), alerts()) == ("missed", ["at_risk", "missed"])
    sta(queue(corrects=file))
    assert (state(monthly), state(monthly, "2027-02"), alerts()) == ("late", "not_submitted", ["at_risk"])


@pytest.mark.parametrize(("code", "outcome"), [(35, "accepted"), (65, "missed")])
def test_lateness_goes_by_receipt_and_not_by_verdict(monthly, queue, sta, clock, state, code, outcome):
    clock("2027-02-05 17:59")
    file = sta(queue(**JANUARY), 20)
    clock("2027-02-11")
    assert state(monthly) == "on_its_way"
    sta(file, code)
    assert state(monthly) == outcome


def test_submitting_in_time_is_not_enough(monthly, queue, sta, clock, state):
    clock("2027-02-05 17:59")
    file = queue(**JANUARY)
    clock("2027-02-05 18:01")
    assert state(monthly) == "missed"
    sta(file)
    assert state(monthly) == "late"


def test_a_file_with_no_verdict_meets_it_and_says_so(monthly, queue, sta, state):
    sta(queue(**JANUARY), 97)
    assert state(monthly) == "accepted"
    assert "no verdict" in why(monthly)


def test_a_paused_file_is_not_on_its_way(monthly, queue, state):
    act(PAUSE, queue(**JANUARY))
    assert state(monthly) == "stopped"


def test_a_rejected_replacement_reopens_it_until_someone_decides(monthly, queue, sta, clock, state, alerts):
    sta(queue(**JANUARY))
    clock("2027-02-20")
    assert alerts() == []
    replacement = queue(**JANUARY)
    assert "later filing" in why(monthly)
    sta(replacement, 65)
    assert (state(monthly), alerts()) == ("rejected", ["rejected"])
    act(DISMISS, replacement)
    assert (state(monthly), alerts()) == ("accepted", [])


def test_an_accepted_replacement_does_not_make_it_late(monthly, queue, sta, clock, state):
    sta(queue(**JANUARY))
    clock("2027-02-20")
    sta(queue(**JANUARY))
    assert state(monthly) == "accepted"


def test_a_verdict_that_is_taken_back_reopens_it(monthly, queue, sta, clock, alerts):
    file = sta(queue(**JANUARY))
    clock("2027-02-20")
    assert alerts() == []
    act(DISMISS, sta(file, 65))
    clock("2027-02-21")
    assert alerts() == ["missed"]
    assert alerts() == ["missed"]


def test_a_filing_needs_every_part_and_is_as_late_as_its_last(monthly, together, sta, clock, state):
    first, second = together()
    sta(first)
    assert state(monthly) == "on_its_way"
    clock("2027-02-05 18:01")
    sta(second)
    assert state(monthly) == "late"


def test_a_cleared_part_is_still_needed(monthly, together, sta, state):
    first, second = together()
    sta(first)
    act(PAUSE, second)
    clear(second)
    assert (state(monthly), why(monthly)) == ("stopped", "Only 1 of the filing's 2 parts are there.")


def test_a_part_that_never_arrived_can_be_replaced_alone(monthly, together, queue, sta, state):
    first, second = together()
    sta(first)
    move(second, Status.UPLOADING, phrase("Uploading."))
    fail(second, Cause.REFUSED, phrase("Too large."))
    assert state(monthly) == "stopped"
    sta(queue(corrects=second))
    assert state(monthly) == "accepted"


@pytest.mark.parametrize("mend", ["correct", "correct and clear", "resend"])
def test_a_rejected_part_rejects_the_whole_filing(monthly, together, queue, sta, state, mend):
    first, second = together()
    sta(first)
    sta(second, 65)
    if mend == "resend":
        act(RESEND_REJECTED, second)
        sta(second)
    else:
        sta(queue(corrects=second))
    if mend == "correct and clear":
        clear(second)
    assert state(monthly) == "rejected"
    for part in together():
        sta(part)
    assert state(monthly) == "accepted"


def test_any_account_of_the_institution_counts_and_no_other(monthly, queue, state):
    other = add_account(name="other", user="999990001.other", password="secret", by="admin")
    queue(account=other, **JANUARY)
    queue(file_type="ACOS016", **JANUARY)
    assert state(monthly) == "not_submitted"
    queue(account=add_account(name="branch", user="123450002.other", password="secret", by="admin"), **JANUARY)
    assert state(monthly) == "on_its_way"


def test_a_file_cannot_meet_a_period_that_had_not_begun(monthly, queue, sta, state):
    sta(queue(period="2027-02"))
    assert state(monthly, "2027-02") == "not_submitted"


def test_reassigning_moves_a_whole_filing_and_reopens_what_it_met(monthly, together, sta, clock, state, alerts):
    clock("2027-02-05 10:00")
    _, second = map(sta, together())
    clock("2027-02-20")
    assert alerts() == []
    assert reassign(file=second, period="02/2027", by="operator", reason="Wrong month") == 2
    assert (state(monthly), state(monthly, "2027-02"), alerts()) == ("missed", "accepted", ["missed"])


def test_a_rejection_raises_an_alert_long_before_the_warning(monthly, queue, sta, alerts):
    sta(queue(**JANUARY), 65)
    assert alerts() == ["rejected"]


def test_a_waiver_needs_a_reason_and_can_be_undone(monthly, clock, state, alerts):
    clock("2027-02-20")
    occurrence = monthly.occurrences.get(**JANUARY)
    with pytest.raises(Refusal, match="reason"):
        waive(occurrence=occurrence, by="admin", reason=" ")
    assert alerts() == ["missed"]
    waive(occurrence=occurrence, by="admin", reason="No activity")
    assert (state(monthly), why(monthly), alerts()) == ("waived", "Waived: No activity", [])
    reinstate(occurrence=occurrence, by="admin")
    assert alerts() == ["missed"]


def test_retention_leaves_a_met_deadline_met_and_a_late_one_late(
    monthly, together, queue, sta, clock, state, configure
):
    list(map(sta, together()))
    replacement = sta(queue(**JANUARY), 65)
    sta(queue(corrects=replacement))
    clock("2027-03-10")
    sta(queue(period="2027-02"))
    configure({"retention.days": 1})
    clock("2027-03-20")
    prune(by="admin")
    assert list(OutboundFile.objects.all()) == [replacement]
    assert (state(monthly), state(monthly, "2027-02")) == ("accepted", "late")


@pytest.mark.parametrize("codes", [(65, 35), (35, 65)])
def test_a_file_sent_alongside_a_rejected_one_does_not_make_it_good(monthly, queue, sta, state, codes):
    files = [queue(**JANUARY), queue(**JANUARY)]
    for file, code in zip(files, codes, strict=True):
        sta(file, code)
    assert state(monthly) == "rejected"
    sta(queue(corrects=files[codes.index(65)]))
    assert state(monthly) == "accepted"
