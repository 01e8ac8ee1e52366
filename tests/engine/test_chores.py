from django import db

from backoffice.chores import Chore, keep_house
from backoffice.run import Run


def test_a_chore_that_loses_the_database_warns_without_a_traceback(transactional_db, caplog):
    def chore():
        raise db.OperationalError("server closed the connection")

    run = Run(seconds=0.3)
    keep_house([Chore("test", 60, chore)], run)
    run.loop()
    assert [(record.levelname, record.exc_info) for record in caplog.records] == [("WARNING", None)]
