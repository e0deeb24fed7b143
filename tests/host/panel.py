"""The Play panel, used as an artist would."""

from playwright.sync_api import expect


class Panel:
    def __init__(self, comfy):
        self.comfy, self.page = comfy, comfy.page
        self.root = self.page.locator(".animegamer-panel")
        self.cards = self.root.get_by_role("listbox", name="Turns").get_by_role("option")
        self.box = self.root.get_by_role("textbox", name="What happens next?")
        self.dialog = self.page.locator(".animegamer-dialog[open]")
        self.branches = self.root.get_by_role("group", name="Branches").get_by_role("button")
        self.open()

    @classmethod
    def with_story(cls, comfy, prompt, *words):
        """Opens an API prompt and draws its shots, whose cards have these words."""
        comfy.load(comfy.workflow_of(prompt))
        comfy.hide_nodes()
        panel = cls(comfy)
        panel.button("Render").click()
        panel.shows(*words)
        panel.cards.last.click()
        return panel

    def open(self):
        if not self.root.is_visible():
            self.page.get_by_role("button", name="Play an AnimeGamer story").click()
        expect(self.root).to_be_visible()
        expect(self.root).to_have_attribute("aria-busy", "false")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def field(self, cell):
        return self.root.get_by_role("textbox", name=cell)

    def answer(self, name):
        self.dialog.get_by_role("button", name=name).click()

    def start_story(self, name):
        self.button("Stories").click()
        self.dialog.get_by_role("textbox").fill(name)
        self.answer("Start it")
        expect(self.button("Stories")).to_have_text(name)
        self.comfy.hide_nodes()

    def widen(self, height):
        """To its two-column layout, in a window this high. Gives where its edge was."""
        self.page.set_viewport_size({"width": 1600, "height": height})
        return self.drag_edge(1030)

    def drag_edge(self, x):
        edge = self.page.locator("[data-resize-handle]").first
        edge.hover()
        before = edge.bounding_box()["x"]
        self.page.mouse.down()
        self.page.mouse.move(x, 400, steps=5)
        self.page.mouse.up()
        return before

    def type(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def shows(self, *words):
        """Waits until nothing is being drawn, and each card's label has its words."""
        expect(self.cards).to_have_count(len(words))
        for index, text in enumerate(words):
            expect(self.cards.nth(index).and_(self.root.get_by_label(text))).to_be_attached()
        expect(self.root.locator(".animegamer-progress")).to_be_hidden()

    def drop(self, name, content, target=None):
        files = self.page.evaluate_handle(
            """([name, bytes]) => {
                 const files = new DataTransfer();
                 files.items.add(new File([new Uint8Array(bytes)], name));
                 return files;
               }""",
            [name, list(content)],
        )
        (target or self.root).dispatch_event("drop", {"dataTransfer": files})

    def export(self, suffix, folder):
        self.button("Export").click()
        self.dialog.get_by_role("radio", name=suffix).check()
        with self.page.expect_download() as download:
            self.answer("Export")
        download.value.save_as(path := folder / download.value.suggested_filename)
        self.photograph(f"export{suffix}")
        self.answer("Close")
        return path

    def photograph(self, name):
        self.comfy.photograph(name)
