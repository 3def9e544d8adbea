"""The three wire formats: reading a request's messages, and streaming one reply."""

import json
from dataclasses import dataclass

from state.types.sessions import Tokens
from tests.support.model_server.steps import Call


@dataclass
class Message:
    role: str  # system, user, assistant or tool
    text: str
    call_id: str | None = None


@dataclass
class Answer:
    serial: int
    model: str
    text: str
    call: Call | None
    tokens: Tokens

    @property
    def call_id(self):
        return f"call_{self.serial}"


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [part.get("text") or part.get("encrypted_content") or "" for part in content or []]


def _named(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class Messages:
    def messages(self, body):
        yield from (Message("system", text) for text in _texts(body.get("system")))
        for message in body["messages"]:
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_result":
                    result = "\n".join(_texts(block.get("content")))
                    yield Message("tool", result, block["tool_use_id"])
                else:
                    yield Message(message["role"], block.get("text", ""))

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def schema(self, body):
        return body.get("output_config", {}).get("format", {}).get("schema")

    def stream(self, answer):
        usage = {
            "input_tokens": answer.tokens.input,
            "cache_read_input_tokens": answer.tokens.cache_read,
            "cache_creation_input_tokens": 0,
            "output_tokens": 1,
        }
        head = {"id": f"msg_{answer.serial}", "type": "message", "role": "assistant"}
        yield _named(
            "message_start", message=head | {"model": answer.model, "content": [], "usage": usage}
        )
        for index, (block, delta) in enumerate(self._blocks(answer)):
            yield _named("content_block_start", index=index, content_block=block)
            yield _named("content_block_delta", index=index, delta=delta)
            yield _named("content_block_stop", index=index)
        ending = {"stop_reason": "tool_use" if answer.call else "end_turn"}
        yield _named("message_delta", delta=ending, usage={"output_tokens": answer.tokens.output})
        yield _named("message_stop")

    def _blocks(self, answer):
        if answer.text:
            yield {"type": "text", "text": ""}, {"type": "text_delta", "text": answer.text}
        if call := answer.call:
            yield (
                {"type": "tool_use", "id": answer.call_id, "name": call.name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
            )


class Responses:
    def messages(self, body):
        yield Message("system", body.get("instructions", ""))
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind.endswith("_output"):
                yield Message("tool", "\n".join(_texts(item["output"])), item.get("call_id"))
            elif kind.endswith("_call"):
                yield Message("assistant", "")
            elif kind == "agent_message":
                text = "\n".join(_texts(item["content"]))
                yield Message("user" if "NEW_TASK" in text else "system", text)
            elif kind == "message":
                role = item["role"].replace("developer", "system")
                yield from (Message(role, text) for text in _texts(item["content"]))

    def tools(self, body):
        groups = [tool for each in (body, *body["input"]) for tool in each.get("tools", [])]
        return [tool.get("name", tool["type"]) for g in groups for tool in g.get("tools", [g])]

    def schema(self, body):
        return body.get("text", {}).get("format", {}).get("schema")

    def stream(self, answer):
        response = {"id": f"resp_{answer.serial}"}
        yield _named("response.created", response=response)
        for index, item in enumerate(self._items(answer)):
            yield _named("response.output_item.done", output_index=index, item=item)
        read = answer.tokens.input + answer.tokens.cache_read
        usage = {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": answer.tokens.cache_read},
            "output_tokens": answer.tokens.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + answer.tokens.output,
        }
        yield _named("response.completed", response=response | {"usage": usage})

    def _items(self, answer):
        if answer.text:
            head = {"type": "message", "id": f"msg_{answer.serial}", "role": "assistant"}
            yield head | {"content": [{"type": "output_text", "text": answer.text}]}
        if call := answer.call:
            item = {"call_id": answer.call_id, "name": call.name, "namespace": call.namespace}
            if isinstance(call.arguments, str):
                yield item | {"type": "custom_tool_call", "input": call.arguments}
            else:
                yield item | {"type": "function_call", "arguments": json.dumps(call.arguments)}


class ChatCompletions:
    def messages(self, body):
        for message in body["messages"]:
            role = message["role"].replace("developer", "system")
            for text in _texts(message.get("content")) or [""]:
                yield Message(role, text, message.get("tool_call_id"))

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools") or []]

    def schema(self, body):
        return None

    def stream(self, answer):
        yield self._chunk(answer, {"role": "assistant", "content": answer.text})
        if call := answer.call:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            entry = {"index": 0, "id": answer.call_id, "type": "function", "function": function}
            yield self._chunk(answer, {"tool_calls": [entry]})
        read = answer.tokens.input + answer.tokens.cache_read
        usage = {
            "prompt_tokens": read,
            "prompt_tokens_details": {"cached_tokens": answer.tokens.cache_read},
            "completion_tokens": answer.tokens.output,
            "total_tokens": read + answer.tokens.output,
        }
        yield self._chunk(answer, {}, "tool_calls" if answer.call else "stop", usage=usage)
        yield "data: [DONE]\n\n"

    def _chunk(self, answer, delta, finish=None, **more):
        head = {"id": f"chat_{answer.serial}", "object": "chat.completion.chunk", "created": 1}
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return f"data: {json.dumps(head | {'model': answer.model, 'choices': choices} | more)}\n\n"


FORMATS = {"messages": Messages(), "responses": Responses(), "completions": ChatCompletions()}
