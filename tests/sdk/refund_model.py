"""A model on loopback that calls one tool, and answers once it has seen a result."""

import base64

import mock_formats
from mock_provider import KEY, Handler, MockProvider, Turn

ANSWER = "Your refund is on its way."


class RefundModel(MockProvider):
    def __init__(self):
        super().__init__(
            lambda asked: Turn(ANSWER) if asked.results else Turn(calls=[(self.tool, self.args)])
        )
        self.RequestHandlerClass = HostedAnthropicHandler
        self.tool = "issue_refund"
        self.args = {"order": "12345", "amount": 49}

    def environment(self):
        return super().environment("openai", "anthropic", "gemini") | {
            "MODEL_URL": self.url,
            "AZURE_OPENAI_API_KEY": KEY,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CREWAI_DISABLE_TELEMETRY": "true",
            "CREWAI_TRACING_ENABLED": "false",
            "LANGSMITH_TRACING": "false",
            # Whatever a framework would still send elsewhere comes here, and is refused.
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }


class AnthropicOnBedrock(mock_formats.Anthropic):
    stream_type = mock_formats.Converse.stream_type

    def frames(self, reply, body):
        for event in super().frames(reply, body):
            data = event.partition(b"data: ")[2].strip()
            yield mock_formats.Converse().frame("chunk", bytes=base64.b64encode(data).decode())


class HostedAnthropicHandler(Handler):
    """Also serves Anthropic's format at the paths where Bedrock and Vertex host it."""

    def do_POST(self):
        if self.path.endswith(("/invoke", "/invoke-with-response-stream", ":rawPredict")):
            self.path += "/messages"
        super().do_POST()

    def answer(self, wire, *rest):
        super().answer(AnthropicOnBedrock() if "/invoke-with" in self.path else wire, *rest)
