from outbound.models import OutboundFile
from tests.rig.workers import Workers


def test_the_exit_status_is_the_verdict(live, command, refused, write):
    with Workers("upload", "follow"):
        good = command("submit", "--type", "4010", "--wait", write("good.xml"), write("noverdict.xml"))
        mixed = refused("submit", "--type", "4010", "--wait", write("reject.xml"), write("empty.xml", b""))
    files = {file.file_name: file for file in OutboundFile.objects.all()}
    assert f"good.xml completed, protocol {files['good.xml'].protocol}." in good
    assert "noverdict.xml processed, no verdict" in good
    assert f"reject.xml failed, protocol {files['reject.xml'].protocol}. {files['reject.xml'].last_error}" in mixed
    assert mixed.endswith("1 of 2 refused, 1 of 2 not completed.")
