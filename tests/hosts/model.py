"""A scripted model on loopback, in four wire formats. It keeps each request that it is sent."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Step:
    """One reply. `given` is the tool's arguments, or the text for one of Codex's free-form tools."""

    tool: str | None = None
    given: dict | str = field(default_factory=dict)
    text: str | None = None
    namespace: str | None = None
    first: object = None
    """Called before the reply is sent, while the host waits for it."""


class Model:
    """A script is the steps that answer one prompt. A request follows the script of its latest prompt."""

    def __init__(self):
        self._scripts, self._requests = {}, {}
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.failures = []
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def script(self, prompt, *steps):
        self._scripts[prompt], self._requests[prompt] = list(steps), []

    def received(self, prompt, number=-1):
        """All the text in a request. Request 0 comes before the first step, and request n after the nth."""
        return "\n".join(_strings(self._requests[prompt][number]))

    def next_step(self, request):
        """Requests without tools are the host's own errands, such as finding a title."""
        number, said = next(self._numbers), "\n".join(_prompts(request))
        has_tools = request.get("tools") or "additional_tools" in json.dumps(request.get("input", ""))[:400]
        prompts = [prompt for prompt in self._scripts if prompt in said]
        if not (has_tools and prompts):
            return number, Step(text="Nothing to add.")
        prompt = max(prompts, key=said.rfind)
        with self._lock:
            self._requests[prompt].append(request)
            step = self._scripts[prompt].pop(0) if self._scripts[prompt] else Step(text="Finished.")
        if step.first:
            try:
                step.first()
            except Exception as error:
                self.failures.append(error)
        return number, step

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _strings(value):
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
    elif isinstance(value, str):
        yield value


def _prompts(request):
    for message in request.get("messages") or request.get("input") or request.get("contents") or []:
        if message.get("role") == "user" or message.get("type") == "agent_message":
            content = message.get("content") or message.get("parts") or []
            if isinstance(content, str):
                yield content
            else:
                yield from (part.get("text") or part.get("encrypted_content", "") for part in content)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_GET

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path or "countTokens" in self.path:
            return self._send("application/json", json.dumps({"input_tokens": 100, "totalTokens": 100}))
        formats = {"/messages": _anthropic, "/responses": _responses, "/chat/completions": _chat}
        write = next((write for path, write in formats.items() if path in self.path), _gemini)
        whole, events = write(*self.server.model.next_step(request))
        if not (request.get("stream") or "stream" in self.path):
            return self._send("application/json", json.dumps(whole))
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        return self._send("text/event-stream", stream + "data: [DONE]\n\n" * (write is _chat))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(number, step):
    blocks = []
    if step.text:
        blocks.append(({"type": "text", "text": step.text}, {"type": "text_delta", "text": step.text}))
    if step.tool:
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": step.given}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(step.given)}))
    usage, stop = {"input_tokens": 100, "output_tokens": 5}, "tool_use" if step.tool else "end_turn"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "x", "usage": usage}
    events = [{"type": "message_start", "message": message | {"content": []}}]
    for index, (block, delta) in enumerate(blocks):
        empty = block | ({"text": ""} if "text" in block else {"input": {}})
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}]
    whole = message | {"content": [block for block, _ in blocks], "stop_reason": stop}
    return whole, [*events, {"type": "message_stop"}]


def _responses(number, step):
    items = []
    if step.text:
        content = [{"type": "output_text", "text": step.text}]
        items.append({"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content})
    if step.tool:
        call = {"name": step.tool, "call_id": f"call_{number}"}
        call |= {"namespace": step.namespace} if step.namespace else {}
        if isinstance(step.given, str):
            items.append(call | {"type": "custom_tool_call", "input": step.given})
        else:
            items.append(call | {"type": "function_call", "arguments": json.dumps(step.given)})
    response = {"id": f"r{number}", "usage": {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}}
    return response | {"output": items}, [
        {"type": "response.created", "response": {"id": response["id"]}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response},
    ]


def _chat(number, step):
    message = {"role": "assistant", "content": step.text}
    if step.tool:
        function = {"name": step.tool, "arguments": json.dumps(step.given)}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        ]
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    head = {"id": f"c{number}", "object": "chat.completion.chunk", "created": 1, "model": "x"}
    end = {"index": 0, "finish_reason": "tool_calls" if step.tool else "stop"}
    return head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": usage}, [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [end | {"delta": {}}], "usage": usage},
    ]


def _gemini(_, step):
    parts = [{"text": step.text}] if step.text else []
    parts += [{"functionCall": {"name": step.tool, "args": step.given}}] if step.tool else []
    whole = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 5, "totalTokenCount": 105},
    }
    return whole, [whole]
