"""Runs the coding agents' own CLIs against a mock model, in a scratch home and with no telemetry.

`scripts/agents.sh` installs them.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import tomli_w

from tests.support import BIN

from .mock_models import Call

INSTALLED = Path(
    os.environ.get("CODING_AGENTS") or Path(__file__).parents[2] / ".cache/agents"
).joinpath("node_modules/.bin")

# What hypnoctl needs in order to be the one under test, and to be measured.
_PASSED_ON = ("PYTHONPATH", "COVERAGE_PROCESS_CONFIG", "COVERAGE_FILE")


class Agent:
    name = program = mcp_prefix = ""

    def __init__(self, home, model):
        self.home, self.model = home, model
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        self.env = {"PATH": f"{node}:/usr/bin:/bin", "HOME": str(home)}
        self.env |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        home.mkdir(exist_ok=True)
        self.configure()

    @classmethod
    def installed(cls):
        return (INSTALLED / cls.program).exists()

    def set_up(self, home, project, *options):
        """Connects it to the daemon in `home`, and gives the project's namespace."""
        command = [BIN / "hypnoctl", "setup", self.name, "--json", "--home", home, *options]
        return json.loads(subprocess.check_output(command, cwd=project, env=self.env))["namespace"]

    def cli(self, *arguments, cwd):
        result = subprocess.run(
            [INSTALLED / self.program, *arguments],
            cwd=cwd,
            env=self.env | {"PWD": str(cwd)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def run(self, cwd, prompt, *turns, options=()):
        """Gives what the model saw in each request."""
        self.model.play(turns)
        self.printed = self.cli(*self.arguments(prompt), *options, cwd=cwd)
        assert not self.model.turns, self.printed
        return [json.dumps(request, ensure_ascii=False) for request in self.model.requests]

    def remember(self, text):
        return Call(f"{self.mcp_prefix}remember", {"text": text})

    def _write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(Agent):
    name, program = "claude-code", "claude"
    mcp_prefix = "mcp__hypnod__"

    def configure(self):
        off = ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")
        self.env |= {f"DISABLE_{each}": "1" for each in off} | {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
        }

    def arguments(self, prompt):
        allowed = ["--allowedTools", "Bash,mcp__hypnod"]
        return ["-p", prompt, "--permission-mode", "acceptEdits", *allowed]

    def shell(self, command, saying=""):
        return Call("Bash", {"command": command}, saying)

    def create(self, file, text):
        return Call("Write", {"file_path": str(file), "content": text})


class Codex(Agent):
    name = program = "codex"
    mcp_prefix = "mcp__hypnod."

    def configure(self):
        self.env["MOCK_KEY"] = "dummy"
        provider = {"base_url": f"{self.model.url}/v1", "env_key": "MOCK_KEY"}
        off = ("apps", "plugins", "remote_plugin", "daemon_updates", "in_app_updates")
        config = {
            "model": "gpt-5.5",
            "model_provider": "mock",
            "model_providers": {"mock": provider | {"name": "mock", "wire_api": "responses"}},
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": {"metrics_exporter": "none"},
            "features": dict.fromkeys(off, False),
        }
        self._write(".codex/config.toml", tomli_w.dumps(config))

    def arguments(self, prompt):
        # The flag stands in for the user, who trusts the hooks in Codex's own interface.
        return ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", prompt]

    def shell(self, command, saying=""):
        return Call("exec_command", {"cmd": command}, saying)

    def create(self, file, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n{lines}*** End Patch\n")


class Gemini(Agent):
    name = program = "gemini"
    mcp_prefix = "mcp_hypnod_"

    def configure(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        self._write(".gemini/settings.json", json.dumps(settings, indent=2))

    def arguments(self, prompt):
        return ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt]

    def shell(self, command, saying=""):
        return Call("run_shell_command", {"command": command}, saying)

    def create(self, file, text):
        return Call("write_file", {"file_path": str(file), "content": text})


class OpenCode(Agent):
    name = program = "opencode"
    mcp_prefix = "hypnod_"

    def configure(self):
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.env |= {f"OPENCODE_DISABLE_{each}": "1" for each in off}
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"coder": {}},
        }
        config = {"model": "mock/coder", "provider": {"mock": provider}, "share": "disabled"}
        self._write(".config/opencode/opencode.json", json.dumps(config, indent=2))

    def arguments(self, prompt):
        return ["run", prompt]

    def shell(self, command, saying=""):
        return Call("bash", {"command": command, "description": "Run it"}, saying)

    def create(self, file, text):
        return Call("write", {"filePath": str(file), "content": text})


AGENTS = (ClaudeCode, Codex, Gemini, OpenCode)
