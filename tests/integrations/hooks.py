"""Plays a coding agent's session through real runs of `hypnoctl hook`."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

HYPNOCTL = Path(sys.executable).with_name("hypnoctl")


def repository(folder, branch="main"):
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", "--initial-branch", branch, folder], check=True)
    return folder


class Played:
    """One session. Each method gives what the hook injected."""

    def __init__(self, home, cwd, agent="claude-code", id=None, **always):
        self.id, self.home, self.cwd, self.agent = id or str(uuid.uuid4()), home, cwd, agent
        self.always = always

    def event(self, name, **fields):
        given = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": name}
        done = subprocess.run(
            [HYPNOCTL, "hook", self.agent, "--home", self.home],
            input=json.dumps(given | self.always | fields),
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stderr == ""
        output = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        return output.get("additionalContext", "")

    def subagent(self, name):
        return Played(self.home, self.cwd, self.agent, self.id, agent_id=name, agent_type="helper")

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def says(self, prompt):
        return self.event("UserPromptSubmit", prompt=prompt)

    def replies(self, text, **more):
        return self.event("Stop", last_assistant_message=text, **more)

    def fails(self, command, error, status=1):
        given, error = {"command": command}, f"Exit code {status}\n{error}".strip()
        return self.event("PostToolUseFailure", tool_name="Bash", tool_input=given, error=error)

    def runs(self, command, stdout="", **response):
        given, response = {"command": command}, {"stdout": stdout, **response}
        return self.event("PostToolUse", tool_name="Bash", tool_input=given, tool_response=response)

    def edits(self, file, old="a", new="b"):
        given = {"file_path": f"{self.cwd}/{file}", "old_string": old, "new_string": new}
        return self.event("PostToolUse", tool_name="Edit", tool_input=given)

    def ends(self):
        return self.event("SessionEnd")
