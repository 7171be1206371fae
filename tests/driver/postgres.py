"""The postgres backend: a home whose tenants have their warehouses on a scratch server."""

from contextlib import contextmanager

from psycopg import sql

from scripts.scratch_postgres import FLEET_ROLE, SUPERUSER
from tests.driver.embedded import Home
from tests.driver.stack import database_of

DATABASES = "SELECT datname FROM pg_database WHERE starts_with(datname, 'fleet_') ORDER BY 1"
TABLES = "SELECT schemaname, tablename FROM pg_tables WHERE tableowner <> 'postgres'"
NARROW_DEPOT = """
CREATE FUNCTION public.refuse() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'value too long'; END $$;
CREATE TRIGGER narrow BEFORE INSERT ON vehicles
    FOR EACH ROW WHEN (length(NEW.depot) > 8) EXECUTE FUNCTION public.refuse()
"""


class PostgresHome(Home):
    """Its commands find the server through $FLEET_POSTGRES_URL."""

    usual_warehouse = "postgres"

    def __init__(self, folder, server):
        super().__init__(folder)
        self.server = server

    def warehouse_of(self, tenant_id, role=FLEET_ROLE):
        return self.server.connect(role, database_of(tenant_id))

    def databases(self):
        with self.server.connect() as superuser:
            return [name for (name,) in superuser.execute(DATABASES)]

    def change_warehouse(self, tenant_id, script):
        """The script may name tables without their schemas, as it does on SQLite."""
        with self.warehouse_of(tenant_id) as warehouse:
            warehouse.execute(f"SET search_path = curated, staging; {script}")

    @contextmanager
    def refusing_long_depots(self, tenant_id):
        """Makes a load fail part of the way through its transaction."""
        self.change_warehouse(tenant_id, NARROW_DEPOT)
        yield
        self.change_warehouse(tenant_id, "DROP FUNCTION public.refuse CASCADE")

    def lose_warehouse(self, tenant_id):
        self._drop(database_of(tenant_id))

    def clear_server(self):
        """Leaves no database for a later test's tenant of the same id to find."""
        for database in self.databases():
            self._drop(database)

    def _drop(self, database):
        statement = sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(database))
        with self.server.connect() as superuser:
            superuser.execute(statement)

    def warehouse_tables(self, tenant_id):
        yield from super().warehouse_tables(tenant_id)
        for database in self.databases():
            if tenant_id and database != database_of(tenant_id):
                continue
            # A database that has no tables is still something that the tenant has.
            yield database, []
            with self.server.connect(SUPERUSER, database) as warehouse:
                for name in warehouse.execute(TABLES).fetchall():
                    query = sql.SQL("SELECT * FROM {}").format(sql.Identifier(*name))
                    yield f"{database}/{'.'.join(name)}", warehouse.execute(query).fetchall()
