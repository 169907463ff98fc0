"""A tool loop on Gemini's Interactions API, first whole and then streamed."""

from google import genai

client = genai.Client()
first = client.interactions.create(model="gemini-2.5-pro", input="Refund order 12345")
(call,) = first.steps
result = {"type": "function_result", "call_id": call.id, "name": call.name, "result": "done"}
for event in client.interactions.create(
    model="gemini-2.5-pro", previous_interaction_id=first.id, input=[result], stream=True
):
    if event.event_type == "step.delta":
        print(event.delta.text, end="")
