"""One turn through the SDK's own runner, with a model that repeats all that the user has said."""

import sys

from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from hypnod.openai_agents import HypnodSession


class Scripted(Model):
    async def get_response(self, system_instructions, input, *arguments, **keywords):
        said = " | ".join(item["content"] for item in input if item.get("role") == "user")
        text = ResponseOutputText(type="output_text", text=f"You said: {said}", annotations=[])
        message = ResponseOutputMessage(
            id=f"m{len(input)}",
            type="message",
            role="assistant",
            status="completed",
            content=[text],
        )
        return ModelResponse(output=[message], usage=Usage(), response_id=None)

    def stream_response(self, *arguments, **keywords):
        raise NotImplementedError


def turn(said, session):
    agent, config = Agent(name="echo", model=Scripted()), RunConfig(tracing_disabled=True)
    return Runner.run_sync(agent, said, session=session, run_config=config).final_output


if __name__ == "__main__":
    print(turn(sys.argv[1], HypnodSession("chat")))
