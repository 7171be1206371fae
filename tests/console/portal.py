"""A customer at their page."""

from playwright.sync_api import expect

from tests.console.browser import follow, press
from tests.console.server import as_bytes

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 720}

# Words for whoever writes a manifest, a contract or a command.
JARGON = ("manifest", "version", "schema", "contract", "--", "`", "header_row", "ValidationFailed")


class Portal:
    def __init__(self, page):
        self.page = page

    @property
    def upload_id(self):
        return self.page.url.rsplit("/", 1)[1]

    def home(self):
        follow(self.page, "Files")
        expect(self.page.locator("h1")).to_contain_text("Send a file")

    def open(self, upload_id):
        self.page.goto(f"/portal/uploads/{upload_id}")

    def press(self, name):
        press(self.page, name)

    def choose_file(self, data, name="export.csv"):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": as_bytes(data)}
        self.page.locator("input[type=file]").set_input_files(file)

    def name_new_dataset(self, name):
        self.page.get_by_label("Name of the new dataset").fill(name)

    def look_at(self, data, name="export.csv"):
        """Transfers a file, and waits for its preview."""
        self.choose_file(data, name)
        self.press("Continue")
        expect(self.page.locator("h1")).to_have_text(f"{name} Not sent yet")
        expect(self.page.get_by_role("button", name="Do not send")).to_be_visible()
        self.check_page()

    def confirm(self, button="Send", *, until="Loaded"):
        self.press(button)
        self.has_badge(until)

    def send(self, data, name="export.csv", button="Send", *, until="Loaded"):
        self.look_at(data, name)
        self.confirm(button, until=until)
        return self.upload_id

    def has_badge(self, text):
        expect(self.page.locator("h1 .badge")).to_have_text(text)
        self.check_page()

    def is_told(self, text):
        expect(self.page.locator("main [role=status]:not(output)")).to_contain_text(text)
        self.check_page()

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def sees_rows(self, *rows):
        """Each row is given as its number and its first values."""
        shown = self.region("First rows").locator("tbody tr")
        expect(shown).to_have_count(len(rows))
        for index, row in enumerate(rows):
            expect(shown.nth(index).locator("td")).to_contain_text([str(value) for value in row])

    def check_page(self):
        """No state of the page is wider than the screen, or speaks in a programmer's words."""
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"]
        text = self.page.locator("main").inner_text()
        assert [word for word in JARGON if word in text] == [], text
