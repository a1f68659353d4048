"""The workspace over each kind of files, the example agent with the real SDKs, and the server with the real client."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import MappingProxyType

import hunkit
import mcp
import pytest
from anthropic.types import ToolParam, ToolUseBlock
from google.genai import types as gemini
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionTool
from pydantic import TypeAdapter

EXAMPLES = Path(__file__).parents[2] / "examples"
BEFORE = "a = 1\nb = 2\nc = 3\nd = 4\n"
EDIT = {"file_path": "f.py", "old_string": "a = 1", "new_string": "a = 9"}
SERVER = [sys.executable, "-m", "hunkit", "mcp", "--deny", ".env"]


def test_any_kind_of_files_will_do(tmp_path):
    (tmp_path / "f.py").write_text(BEFORE)
    documents, frozen = {"./f.py": BEFORE.encode()}, {"f.py": BEFORE}
    for files in (tmp_path, documents, MappingProxyType(frozen), frozen.get):
        workspace = hunkit.Workspace(files)
        [answer] = workspace.handle(ToolUseBlock(id="1", type="tool_use", name="edit", input=EDIT))
        assert answer["content"].startswith("M f.py\n     1\ta = 9")
        workspace.apply("*** Begin Patch\n*** Add File: new\n+x\n*** End Patch\n")
        assert workspace.undo()["ok"]
        assert hunkit.apply(workspace.diff(), frozen).documents == {"f.py": BEFORE.replace("1", "9")}
    assert documents == {"./f.py": (tmp_path / "f.py").read_bytes()} and frozen == {"f.py": BEFORE}


def test_the_tools_are_as_each_sdk_wants_them():
    kinds = {
        "anthropic": ToolParam,
        "openai": FunctionTool,
        "chat": ChatCompletionFunctionToolParam,
        "gemini": gemini.Tool,
    }
    for provider, kind in kinds.items():
        assert len(TypeAdapter(list[kind]).validate_python(hunkit.Workspace({}).tools(provider))) == 5


def test_functions_take_sdk_objects_a_base_and_a_selection():
    part = gemini.Part(function_call=gemini.FunctionCall(name="edit", args=EDIT), thought_signature=b"\xff")
    today = {"f.py": BEFORE.replace("4", "5")}
    applied = hunkit.apply(gemini.Content(role="model", parts=[part]), today, base={"f.py": BEFORE})
    assert applied.documents == {"f.py": "a = 9\nb = 2\nc = 3\nd = 5\n"}
    both = hunkit.diff({}, {"a": "1\n", "b": "2\n"}).text
    assert hunkit.apply(hunkit.parse(both), {}, include=["*"], exclude=["a"]).documents == {"b": "2\n"}


def response_of(provider, number, step):
    if provider == "anthropic":
        call = step and {"type": "tool_use", "id": f"c{number}", "name": step[0], "input": step[1]}
        content, reason = ([call], "tool_use") if call else ([{"type": "text", "text": "Done."}], "end_turn")
        return {"id": "m", "type": "message", "role": "assistant", "content": content, "stop_reason": reason}
    call = step and {
        "type": "function_call",
        "call_id": f"c{number}",
        "name": step[0],
        "arguments": json.dumps(step[1]),
    }
    return {"id": "r", "object": "response", "status": "completed", "output": [call] if call else []}


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_the_example_agent(provider, tmp_path):
    file, answers = tmp_path / "f.py", []
    file.write_text(BEFORE)
    steps = [
        ("view", {"file_path": "f.py", "offset": None, "limit": None}),
        ("edit", EDIT),
        ("edit", {**EDIT, "old_string": "b = 7", "new_string": "b = 8"}),
        ("edit", {**EDIT, "old_string": "b = 2", "new_string": "b = 8"}),
        ("write", {"file_path": "f.py", "content": "a = 0\nb = 8\nc = 3\nd = 4\n"}),
        ("undo", {}),
        None,
    ]

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            answers.append(json.dumps((request.get("messages") or request["input"])[-1]))
            number = len(answers) - 1
            if number == 4:
                file.write_text(file.read_text() + "mine = 5\n")
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(response_of(provider, number, steps[number])).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, name = f"http://127.0.0.1:{server.server_port}", provider.upper()
        environment = {**os.environ, f"{name}_BASE_URL": url, f"{name}_API_KEY": "none", "no_proxy": "127.0.0.1"}
        command = [sys.executable, EXAMPLES / "agent.py", provider, "scripted", tmp_path, "Change it."]
        diff = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout
        server.shutdown()
    expected = ["Change it.", "4\\td = 4", "1\\ta = 9", "context_not_found", "2\\tb = 8", "unseen_file", "2\\tb = 2"]
    assert [part in answer for part, answer in zip(expected, answers, strict=True)] == [True] * 7
    assert file.read_text() == "a = 9\nb = 2\nc = 3\nd = 4\nmine = 5\n" and "+a = 9" in diff


def test_the_official_client_drives_the_server(tmp_path):
    (tmp_path / "f.py").write_text(BEFORE)
    (tmp_path / ".env").write_text("KEY=1\n")

    async def drive():
        environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(tmp_path)}
        async with mcp.Client(mcp.StdioServerParameters(command=SERVER[0], args=SERVER[1:], env=environment)) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            calls = [("view", {"file_path": ".env"}), ("edit", EDIT), ("undo", {}), ("edit", EDIT)]
            return names, [(await client.call_tool(*call)).is_error for call in calls]

    assert asyncio.run(drive()) == (["view", "edit", "write", "apply_patch", "undo"], [True, False, False, False])
    assert (tmp_path / "f.py").read_text() == BEFORE.replace("1", "9")


def test_the_server_stops_on_sigterm_between_writes(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    patch = hunkit.diff({}, {f"f{number}": "x\n" for number in range(3000)}).text
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "apply_patch", "arguments": {"patch": patch}}},
    ]
    with subprocess.Popen(SERVER + ["-C", tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages).encode())
        server.stdin.flush()
        while not any(tmp_path.iterdir()):
            assert server.poll() is None
        server.terminate()
        assert server.wait(30) == -signal.SIGTERM
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(f"f{number}" for number in range(3000))
