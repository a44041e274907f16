"""Running `bh operate` against the stand-in model."""

import os

from tests.support.acting import refused
from tests.support.models import call, script


def reflect(last_goal="success", next_goal="Go on", **more):
    return call("reflect", last_goal=last_goal, next_goal=next_goal, **more)


def done(success=True, result="Finished.", **more):
    return call("done", success=success, result=result, **more)


GIVE_UP = done(False)


class Operate:
    """Runs it in this process, which spares each test the import of an SDK. `model` has what the model was sent."""

    def __init__(self, client, model, monkeypatch):
        self.client, self.model, self._monkeypatch = client, model, monkeypatch

    def use(self, *turns, decide=None, api="anthropic"):
        """Give this process a model that makes these replies."""
        for name, value in self.model.env(api).items():
            self._monkeypatch.delenv(name, raising=False) if value is None else self._monkeypatch.setenv(name, value)
        assert os.environ[f"{api.upper()}_BASE_URL"].startswith("http://127.0.0.1:")
        self.model.decide = decide or script(*turns)
        return self.model

    def __call__(self, *turns, decide=None, api="anthropic", task="Do the task.", **fields):
        self.use(*turns, decide=decide, api=api)
        return self.client.operate(task, **fields)

    def fails(self, code, *turns, **fields):
        with refused(code) as caught:
            self(*turns, **fields)
        return caught.value

    def told(self, turn):
        """What the model heard in answer to its reply of that number, from 1. At 0, the opening."""
        return self.model.prompts[turn].last

    def js(self, result, expression):
        return self.client.js(expression, tab=result["target_id"])
