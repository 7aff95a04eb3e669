"""The routes. The pages in `static` are their only intended client."""

import io
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from sim.support.writing import write_csv
from sim.target_the_two.rules import ACTIONS
from sim.web.commits import Commits
from sim.web.export import export_log
from sim.web.guard import Guard
from sim.web.limits import Refusal, newcomer_allowance
from sim.web.study import Participant, Study

STATIC = Path(__file__).parent / "static"


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Joining(Body):
    group: str | None = None
    outside_id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_.\-]{1,64}$")
    language: Literal["en", "it"] = "en"
    consent: bool = False


class Action(Body):
    sequence: int = Field(ge=0)
    action: str = Field(pattern=f"^({'|'.join(ACTIONS)})$")
    rt_ms: float = Field(ge=0, le=1e12)
    resumed: bool = False


def _bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = "; ".join(f"{fault['loc'][-1]!a}: {fault['msg']}" for fault in error.errors())
        error = Refusal(422, "invalid", f"The request is not valid. {faults}.")
    refusal = error if isinstance(error, Refusal) else Refusal(400, "invalid", "The request is not valid.")
    headers = {"retry-after": "1"} if refusal.status in (429, 503) else None
    return JSONResponse({"error": refusal.code, "message": str(refusal)}, refusal.status, headers)


def create_app(study: Study, token: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        study.connection.close()

    app = FastAPI(
        openapi_url=None, lifespan=lifespan, exception_handlers={Refusal: _refused, RequestValidationError: _refused}
    )
    app.add_middleware(Guard)
    commits, joins, strangers = Commits(study), newcomer_allowance(), newcomer_allowance()

    def participant(request: Request) -> Participant:
        if (found := study.find(_bearer(request))) is None:
            strangers.spend()
            raise Refusal(401, "unknown", "No participant has this secret. Join first.")
        found.allowance.spend()
        return found

    def require_experimenter(request: Request) -> None:
        if not secrets.compare_digest(_bearer(request).encode(), token.encode()):
            strangers.spend()
            raise Refusal(401, "unknown", "The token is wrong. Open the link that `ttt serve` printed.")

    @app.post("/api/act")
    async def act(request: Request, body: Action) -> Response:
        return JSONResponse(
            await commits.durably(
                lambda: study.act(participant(request), body.sequence, body.action, body.rt_ms, body.resumed)
            )
        )

    @app.get("/api/ping")
    async def ping() -> Response:
        return JSONResponse({})

    @app.get("/api/state")
    async def state(request: Request) -> Response:
        return JSONResponse(await commits.durably(lambda: study.view(participant(request))))

    @app.get("/api/study")
    async def about() -> Response:
        web = study.design.web
        groups = list(study.design.groups) if web.assignment == "choice" else None
        return JSONResponse(
            {
                "id": study.id,
                "groups": groups,
                "language": web.language,
                "consent": web.consent,
                "first": study.design.rules.first,
            }
        )

    @app.post("/api/join")
    async def join(request: Request, body: Joining) -> Response:
        joins.spend()
        if not re.fullmatch("[0-9a-f]{32,128}", secret := _bearer(request)):
            raise Refusal(400, "invalid", "Send a secret of 32 to 128 hexadecimal digits as the bearer token.")
        return JSONResponse(
            await commits.durably(
                lambda: study.view(study.join(secret, body.group, body.outside_id, body.language, body.consent))
            )
        )

    @app.get("/api/admin/progress")
    async def progress(request: Request) -> Response:
        require_experimenter(request)
        return JSONResponse(await commits.durably(study.overview))

    @app.get("/api/admin/log.csv")
    def log(request: Request) -> Response:  # not async: it runs in a thread, so that play goes on
        require_experimenter(request)
        text = io.BytesIO()
        write_csv([export_log(study.path)], text)
        return Response(text.getvalue(), media_type="text/csv")

    @app.get("/admin")
    async def admin() -> Response:
        return FileResponse(STATIC / "admin.html")

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
