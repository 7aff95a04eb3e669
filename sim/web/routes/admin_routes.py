"""The experimenter's routes. Each needs the token, and each change answers with the new overview."""

import io
from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from sim.support.writing import write_csv
from sim.web import changes, experimenter
from sim.web.commits import Commits
from sim.web.export import export_study
from sim.web.payments import UNKNOWN_STUDY
from sim.web.play.limits import Refusal
from sim.web.routes import bodies
from sim.web.routes.access import Access, bearer
from sim.web.study import Study


def admin_routes(study: Study, access: Access, commits: Commits) -> APIRouter:
    async def require_experimenter(request: Request) -> None:
        access.require_token(bearer(request))

    router = APIRouter(prefix="/api/admin", dependencies=[Depends(require_experimenter)])

    async def overview_after(change: Callable[[], Any]) -> Response:
        said = await commits.durably(change)
        return JSONResponse(await commits.durably(lambda: experimenter.overview(study)) | {"said": said})

    @router.get("/progress")
    async def progress() -> Response:
        return await overview_after(lambda: None)

    @router.get("/{table}.csv")
    def download(table: Literal["log", "people", "payments"]) -> Response:  # in a thread, so that play goes on
        text = io.BytesIO()
        write_csv([getattr(export_study(study.path), table)], text)
        return Response(text.getvalue(), media_type="text/csv")

    @router.get("/prolific-bonus.txt")
    def download_bonuses(prolific_study: str = UNKNOWN_STUDY) -> Response:
        return Response(export_study(study.path).bonuses.get(prolific_study, ""), media_type="text/plain")

    @router.post("/pause")
    async def pause(body: bodies.Pausing) -> Response:
        return await overview_after(lambda: study.clock.set_paused(body.paused))

    @router.post("/sitting")
    async def sitting(body: bodies.Sitting) -> Response:
        return await overview_after(lambda: changes.name_sitting(study, body.name))

    @router.post("/roster")
    async def roster(body: bodies.MoreCodes) -> Response:
        if not study.design.web.roster:
            raise Refusal(409, "invalid", "This study has no roster.")
        return await overview_after(lambda: study.add_codes(body.count))

    @router.post("/participant")
    async def participant(body: bodies.Change) -> Response:
        answer = await overview_after(lambda: changes.change(study, body.participant, body.change, body.seat))
        if body.change == "erase":
            commits.scrub()
        return answer

    return router
