"""The participant's routes, and the application. The pages in `static` are their only intended client."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from sim.web.commits import Commits
from sim.web.play.limits import Refusal, newcomer_allowance
from sim.web.play.participants import CLOSED, Participant
from sim.web.routes import bodies, views
from sim.web.routes.access import Access, bearer, is_hidden
from sim.web.routes.admin_routes import admin_routes
from sim.web.routes.guard import Guard
from sim.web.study import Study

STATIC = Path(__file__).parent.parent / "static"
LONGEST_WAIT_SECONDS = 4


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = "; ".join(f"{fault['loc'][-1]!a}: {fault['msg']}" for fault in error.errors())
        error = Refusal(422, "invalid", f"The request is not valid. {faults}.")
    refusal = error if isinstance(error, Refusal) else Refusal(400, "invalid", "The request is not valid.")
    headers = {"retry-after": "1"} if refusal.status in (429, 503) else None
    return JSONResponse({"error": refusal.code, "message": str(refusal)}, refusal.status, headers)


async def _keep_time(study: Study, commits: Commits) -> None:
    while study.keeps_time:
        await asyncio.sleep(1)
        with suppress(Refusal):  # the disk may have room again in a second
            await commits.durably(study.tick)


async def _wait_for(news: asyncio.Event, request: Request) -> bool:
    """Wait a few seconds at most. Returns whether the browser hung up meanwhile, as it does when its page closes."""
    hang_up = asyncio.ensure_future(request.receive())  # the body has been read, so nothing else can come
    tasks = [hang_up, asyncio.ensure_future(news.wait())]
    try:
        done, _ = await asyncio.wait(tasks, timeout=LONGEST_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    return hang_up in done


def create_app(study: Study, token: str) -> FastAPI:
    commits, access, about = Commits(study), Access(study, token), views.about(study)
    joins, link_checks = newcomer_allowance(), newcomer_allowance()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await commits.durably(study.open)
        ticking = asyncio.create_task(_keep_time(study, commits))
        yield
        ticking.cancel()
        study.connection.close()

    app = FastAPI(
        openapi_url=None, lifespan=lifespan, exception_handlers={Refusal: _refused, RequestValidationError: _refused}
    )
    app.add_middleware(Guard)

    async def view_after(request: Request, change: Callable[[Participant], Any]) -> Response:
        def work() -> views.View:
            change(person := access.participant(request))
            study.show_the_end(person)
            return views.view(study, person)

        return JSONResponse(await commits.durably(work))

    def require_language(language: str) -> None:
        if language not in about["texts"]:
            raise Refusal(422, "invalid", f"The language is one of: {', '.join(about['texts'])}.")

    @app.post("/api/act")
    async def act(request: Request, body: bodies.Action) -> Response:
        if body.language is not None:
            require_language(body.language)
        return await view_after(request, lambda person: study.act(person, **body.model_dump()))

    @app.post("/api/rules")
    async def read_rules(request: Request, body: bodies.Reading) -> Response:
        return await view_after(request, lambda person: study.note_reading(person, body.number))

    @app.get("/api/ping")
    async def ping() -> Response:
        return JSONResponse({})

    @app.post("/api/submit")
    async def submit(request: Request, body: bodies.Submission) -> Response:
        return await view_after(request, lambda person: study.submit(person, body.turn, body.answers))

    @app.get("/api/screen")
    async def screen(request: Request) -> Response:
        return await view_after(request, lambda person: None)

    @app.get("/api/glance")
    async def glance(request: Request) -> Response:
        """For a browser that does not know yet who is using it. This changes nothing in the game."""
        return JSONResponse(await commits.durably(lambda: views.glance(access.owner(request))))

    @app.post("/api/wait")
    async def wait(request: Request, body: bodies.Waiting) -> Response:
        """The screen, as soon as a partner has changed it, and after a few seconds in any case."""

        def look() -> tuple[views.View, Participant, asyncio.Event, int]:
            person = access.participant(request)
            study.show_the_end(person)
            return views.view(study, person), person, person.news, person.heard_ms

        def look_again() -> views.View:
            # The page may have been hidden or closed since it asked, so this is no new sign of life.
            person = access.owner(request)
            study.apply_limits(person)
            return views.view(study, person)

        view, person, news, asked_ms = await commits.durably(look)
        if view.get("version") != body.version:
            return JSONResponse(view)
        has_hung_up = await _wait_for(news, request)
        if has_hung_up and person.heard_ms == asked_ms:  # otherwise a reloaded page has spoken since
            person.page = CLOSED
        return JSONResponse(await commits.durably(look_again))

    @app.get("/api/study")
    async def describe() -> Response:
        return JSONResponse(about)

    @app.post("/api/link")
    async def check_link(body: bodies.Link) -> Response:
        def work() -> views.View:
            entry, earlier = study.check_link(body.link)
            can_choose = about["groups"] and not earlier
            open_groups = study.places().open_to(entry.outside_id) if can_choose else []
            return {"resumes": earlier is not None, "open_groups": open_groups}

        link_checks.spend()
        return JSONResponse(await commits.durably(work))

    @app.post("/api/join")
    async def join(request: Request, body: bodies.Joining) -> Response:
        def work() -> views.View:
            link = body.link | ({"id": body.outside_id} if body.outside_id else {})
            person = study.join(secret, body.group, link, language, body.consent, body.rehearsal is not None)
            study.hear_from(person, is_hidden(request))
            study.show_the_end(person)
            return views.view(study, person)

        joins.spend()
        if not re.fullmatch("[0-9a-f]{32,128}", secret := bearer(request)):
            raise Refusal(400, "invalid", "Send a secret of 32 to 128 hexadecimal digits as the bearer token.")
        require_language(language := body.language or study.design.web.language)
        if body.rehearsal is not None:
            access.require_token(body.rehearsal)
        return JSONResponse(await commits.durably(work))

    @app.get("/admin")
    async def admin() -> Response:
        return FileResponse(STATIC / "admin.html")

    app.include_router(admin_routes(study, access, commits))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
