//! Reads the server's address, and connects to its databases. No message here quotes the address, which may have a password.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use fleet_etl::Failure;
use fleet_store::Error;
use postgres::error::SqlState;
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

use super::error::{StepError, StepResult, describe, is_transient};
use super::tls::TlsSettings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has gone without a word is noticed after about two minutes.
const KEEPALIVE_IDLE: Duration = Duration::from_secs(60);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(10);
const RESTART_TIME: Duration = Duration::from_secs(5);
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(250);
const MAX_IDLE_CONNECTIONS: usize = 4;

/// Whether to wait for a server that does not answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    None,
    OutlastRestart,
}

pub struct Server {
    config: Config,
    tls: TlsSettings,
    connector: Mutex<Option<MakeRustlsConnect>>,
    /// The connections that loads have used, with their databases. The one that was used last comes last.
    idle: Mutex<Vec<(String, Client)>>,
}

impl Server {
    /// The error says what is wrong with the address, worded to follow its name.
    pub fn at(address: &str) -> Result<Self, String> {
        if address.is_empty() {
            return Err("is not set, and must give the address of the PostgreSQL server".into());
        }
        let not_a_url = || {
            "is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with signs such as / @ # ? in the \
             password percent-encoded"
                .to_owned()
        };
        let url = Url::parse(address).map_err(|_| not_a_url())?;
        // A part of a password that is taken for something else could be shown in a message of the server's.
        let (before_options, options) = address.split_once('?').unwrap_or((address, ""));
        let has_stray_sign = url.path().contains('@')
            || url.fragment().is_some()
            || before_options.matches('@').count() > 1
            || (options.contains('@') && !before_options.contains('@'));
        if !["postgres", "postgresql"].contains(&url.scheme()) || has_stray_sign {
            return Err(not_a_url());
        }

        let tls = TlsSettings::from_options(url.query_pairs())?;
        let is_for_client = |option: &&str| !option.is_empty() && !TlsSettings::takes(option);
        let options: Vec<&str> = options.split('&').filter(is_for_client).collect();
        let mut config: Config = format!("{before_options}?{}", options.join("&"))
            .parse()
            .map_err(|_| "has an option that is unknown, or has a bad value")?;
        add_defaults(&mut config);
        config.ssl_mode(tls.mode);
        Ok(Self { config, tls, connector: Mutex::default(), idle: Mutex::default() })
    }

    /// With no database, this connects to the one in the address.
    pub fn connect(&self, database: Option<&str>, patience: Patience) -> StepResult<Client> {
        let mut config = self.config.clone();
        if let Some(database) = database {
            config.dbname(database);
        }
        let started = Instant::now();
        loop {
            let error = match config.connect(self.connector()?) {
                Ok(client) => return Ok(client),
                Err(error) => error,
            };
            if error.code() == Some(&SqlState::INVALID_CATALOG_NAME) {
                return Err(StepError::Failed(Failure::NoDatabase));
            }
            let may_be_restarting = error.code().is_none_or(is_transient);
            if !may_be_restarting || patience == Patience::None || started.elapsed() >= RESTART_TIME {
                return Err(
                    Error::Outage(format!("PostgreSQL cannot be reached: {}", describe(&error))).into()
                );
            }
            std::thread::sleep(PAUSE_BETWEEN_ATTEMPTS);
        }
    }

    /// The certificates are read at the first connection, which most commands never make.
    fn connector(&self) -> StepResult<MakeRustlsConnect> {
        let mut kept = self.connector.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(connector) = &*kept {
            return Ok(connector.clone());
        }
        Ok(kept.insert(self.tls.connector().map_err(Error::Outage)?).clone())
    }

    /// Returns a connection on which `opening` has been run. An idle one is used if it still works.
    pub fn begin(&self, database: &str, opening: &str) -> StepResult<Client> {
        if let Some(mut client) = self.take_idle(database)
            && client.batch_execute(opening).is_ok()
        {
            return Ok(client);
        }
        let mut client = self.connect(Some(database), Patience::OutlastRestart)?;
        client.batch_execute(opening)?;
        Ok(client)
    }

    fn take_idle(&self, database: &str) -> Option<Client> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let index = idle.iter().position(|(name, _)| name == database)?;
        Some(idle.remove(index).1)
    }

    /// Keeps a connection that has no transaction open, for the next one in its database.
    pub fn keep(&self, database: String, client: Client) {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.push((database, client));
        let evicted = (idle.len() > MAX_IDLE_CONNECTIONS).then(|| idle.remove(0));

        // Closing a connection may take a while, so the lock is released first.
        drop(idle);
        drop(evicted);
    }
}

fn add_defaults(config: &mut Config) {
    if config.get_password().is_none()
        && let Ok(password) = std::env::var("PGPASSWORD")
    {
        config.password(password);
    }
    if config.get_dbname().is_none() {
        config.dbname("postgres");
    }
    if config.get_application_name().is_none() {
        config.application_name("fleet");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_keepalives_interval().is_none() {
        config
            .keepalives_idle(KEEPALIVE_IDLE.min(config.get_keepalives_idle()))
            .keepalives_interval(KEEPALIVE_INTERVAL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_its_parts_and_keeps_the_options_of_the_client() {
        let address =
            "postgresql://fleet:s%40cret@127.0.0.1:6543/admin?sslmode=verify-full&connect_timeout=2";
        let config = Server::at(address).ok().unwrap().config;
        assert_eq!(config.get_password(), Some(&b"s@cret"[..]));
        assert_eq!(config.get_dbname(), Some("admin"));
        assert_eq!(config.get_connect_timeout(), Some(&Duration::from_secs(2)));
    }

    #[test]
    fn a_bad_address_is_refused_without_being_quoted() {
        let addresses = [
            "",
            "host=127.0.0.1 password=hunter",
            "mysql://fleet:hunter@127.0.0.1/admin",
            "postgresql://fleet:hun/ter@127.0.0.1/admin",
            "postgresql://fleet:12/hunter@127.0.0.1/admin",
            "postgresql://fleet:12?hunter@127.0.0.1/admin",
            "postgresql://fleet:my@hunter@127.0.0.1/admin",
            "postgresql://fleet@127.0.0.1/admin?sslmode=hunter",
            "postgresql://fleet@127.0.0.1/admin?hunter=2",
        ];
        for address in addresses {
            let problem = Server::at(address).err().unwrap_or_else(|| panic!("{address} is accepted"));
            assert!(!problem.contains("hun"), "{problem}");
        }
    }
}
