"""The providers' own typed models judge the answers to their calls, and the tool definitions."""

import json
import subprocess
import sys

import pytest
from anthropic.types import ToolParam, ToolResultBlockParam, ToolUseBlock
from google.genai import types as gemini
from mcp import types as mcp
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionToolMessageParam
from openai.types.responses import FunctionTool, response_input_item
from pydantic import TypeAdapter

V4A = "*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch\n"
SCRIPT = f"apply_patch <<'EOF'\n{V4A}EOF\nmake"
EDIT = {"file_path": "f", "old_string": "a", "new_string": "b", "replace_all": False}
OPERATION = {"type": "update_file", "path": "f", "diff": "@@\n-a\n+b\n"}
CALLS = [
    ({"type": "apply_patch_call", "call_id": "c", "operation": OPERATION}, response_input_item.ApplyPatchCallOutput),
    (
        {"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": V4A},
        response_input_item.ResponseCustomToolCallOutput,
    ),
    (
        {"type": "function_call", "call_id": "c", "name": "edit", "arguments": json.dumps(EDIT)},
        response_input_item.FunctionCallOutput,
    ),
    ({"type": "shell_call", "call_id": "c", "action": {"commands": [SCRIPT]}}, response_input_item.ShellCallOutput),
    (
        {"type": "local_shell_call", "call_id": "c", "action": {"type": "exec", "command": ["bash", "-lc", SCRIPT]}},
        response_input_item.LocalShellCallOutput,
    ),
    (
        {"id": "c", "type": "function", "function": {"name": "edit", "arguments": json.dumps(EDIT)}},
        ChatCompletionToolMessageParam,
    ),
    (ToolUseBlock(id="c", type="tool_use", name="edit", input=EDIT).model_dump(), ToolResultBlockParam),
    ({"functionCall": {"id": "c", "name": "edit", "args": EDIT}}, gemini.Part),
    (
        {"jsonrpc": "2.0", "id": "c", "method": "tools/call", "params": {"name": "edit", "arguments": EDIT}},
        mcp.JSONRPCResponse,
    ),
]


def hunkit(*arguments, input="", cwd=None):
    return subprocess.run(
        [sys.executable, "-m", "hunkit", *arguments], input=input, cwd=cwd, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(("call", "model"), CALLS)
@pytest.mark.parametrize(("before", "exit_code"), [("a\n", 0), ("z\n", 1)])
def test_an_answer_has_its_providers_shape(tmp_path, call, model, before, exit_code):
    (tmp_path / "f").write_text(before)
    done = hunkit("apply", "--reply", input=json.dumps(call), cwd=tmp_path)
    assert (done.returncode, (tmp_path / "f").read_text()) == (exit_code, "z\n" if exit_code else "b\n")
    assert '"c"' in done.stdout and ("context_not_found" in done.stdout) == bool(exit_code)
    answer = TypeAdapter(model).validate_json(done.stdout)
    if model is mcp.JSONRPCResponse:
        assert mcp.CallToolResult.model_validate(answer.result).model_dump(by_alias=True)["isError"] == bool(exit_code)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai", FunctionTool),
        ("chat", ChatCompletionFunctionToolParam),
        ("anthropic", ToolParam),
        ("gemini", gemini.Tool),
    ],
)
def test_a_tool_definition_has_its_providers_shape(provider, model):
    definition = hunkit("tool", "--provider", provider).stdout
    TypeAdapter(model).validate_json(definition)
    assert all(f'"{name}"' in definition for name in ["edit", *EDIT])
