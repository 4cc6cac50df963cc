//! The ranks of one job under `mpirun`: each opens its card, rank 0 goes on to run the script, and the others serve it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::flags::Flags;
use super::launcher::Launched;
use super::mpi::Mpi;
use crate::domain::Domain;
use crate::dynamics::Remote;
use crate::error::{Result, bail, error};
use crate::gpu::team::{Channel, Link, Server, Team, decode, encode, wait_for};
use crate::gpu::{DeviceChoice, Gpu, card_of_rank};
use crate::ops::prove;
use crate::output::Log;

/// What a rank tells the others of its device.
#[derive(Serialize, Deserialize)]
struct Card {
    host: String,
    name: String,
    address: String,
    driver: String,
    is_software: bool,
    /// All that kernels are chosen by. The leader chooses for every rank.
    abilities: String,
}

impl Card {
    fn place(&self) -> [&str; 3] {
        [&self.host, &self.address, &self.name]
    }

    fn of(gpu: &Gpu, host: &str) -> Self {
        let info = gpu.device().adapter_info();
        Self {
            host: host.to_owned(),
            name: gpu.name(),
            address: info.device_pci_bus_id,
            driver: format!("{} {}", info.driver, info.driver_info),
            is_software: gpu.is_software(),
            abilities: gpu.abilities(),
        }
    }
}

/// Rank 0's hold on the others.
pub(super) struct Ranks {
    mpi: Arc<Mpi>,
    team: Option<Arc<Team>>,
    cards: Vec<Card>,
}

async fn open(flags: &Flags, local_rank: usize) -> Result<Gpu> {
    let gpu = match flags.device.as_deref() {
        Some(name) => Gpu::new(&DeviceChoice::from(name)).await?,
        None => Gpu::with_all_of(&card_of_rank(local_rank).await?).await?,
    };
    prove(&gpu).await?;
    Ok(gpu)
}

/// Tells every rank of this one's card, and refuses ranks that cannot work together. All come to the same conclusion.
fn compare_cards(mpi: &Mpi, own: &Result<Gpu>) -> Result<Vec<Card>> {
    let host = &mpi.world.host;
    let own = own
        .as_ref()
        .map(|gpu| Card::of(gpu, host))
        .map_err(|error| format!("on {host}: {}", error.message()));
    (0..mpi.size()).for_each(|rank| mpi.send(rank, Channel::Peers, encode(&own)));
    let receive = |rank| wait_for(mpi, Default::default(), || mpi.try_receive(rank, Channel::Peers));
    let mut cards = Vec::<Card>::new();
    for (rank, message) in (0..mpi.size()).map(receive).collect::<Vec<_>>().iter().enumerate() {
        let (card, _): (std::result::Result<Card, String>, _) = decode(message)?;
        let card = card.map_err(|why| error!("rank {rank} has no device, {why}"))?;
        if let Some(first) = cards
            .first()
            .filter(|first| (first.is_software, &first.abilities) != (card.is_software, &card.abilities))
        {
            bail!(
                "rank 0 has {} on {} and rank {rank} has {} on {}, which cannot run the same kernels",
                first.name,
                first.host,
                card.name,
                card.host
            );
        }
        cards.push(card);
    }
    let is_mate = |&rank: &usize| cards[rank].place() == cards[mpi.rank()].place();
    mpi.mates.get_or_init(|| (0..cards.len()).filter(is_mate).collect());
    Ok(cards)
}

impl Ranks {
    /// On rank 0, puts the ranks into `joined`, which must later be [ended](Self::end), and gives all their GPUs as one. On any other, serves until
    /// the job is over. Rank 0 reports every rank's errors.
    pub async fn join(
        launched: Launched,
        flags: &Flags,
        signals: &Remote,
        joined: &mut Option<Self>,
    ) -> Result<Option<Gpu>> {
        let mpi = Mpi::start(launched).inspect_err(|_| {
            // A launcher ends all ranks with the first that fails, so this lets rank 0 be the one to say why.
            std::thread::sleep(std::time::Duration::from_secs(if launched.rank > 0 { 1 } else { 0 }))
        })?;
        let gpu = open(flags, mpi.world.local_rank).await;
        let cards = compare_cards(&mpi, &gpu);
        if mpi.rank() > 0 {
            if let (Ok(gpu), Ok(_)) = (gpu, cards) {
                super::signals::catch_stops(signals.signal()).map_err(super::cannot_catch)?;
                Server::serve::<Domain>(&gpu, mpi.clone(), signals.signal());
            }
            mpi.world.finish();
            return Ok(None);
        }
        let ranks = joined.insert(Self { mpi: mpi.clone(), team: None, cards: Vec::new() });
        let gpu = cards.and_then(|cards| {
            ranks.cards = cards;
            gpu
        })?;
        let team = Team::new::<Domain>(&gpu, vec![mpi], signals.signal().clone(), launched.always_splits)?;
        Ok(Some(gpu.leading(ranks.team.insert(team))))
    }

    /// Lists the cards, and warns of what would cost speed or the same bits.
    pub fn introduce(&self, log: &mut Log, replicas: usize) -> Result<()> {
        for (rank, Card { host, name, address, .. }) in self.cards.iter().enumerate() {
            log.line(format!("  rank {rank} on {host}: {name} {address}").trim_end())?;
        }
        let (ranks, cards) = (self.cards.len(), self.cards.iter());
        let places: HashSet<_> = cards.clone().map(Card::place).collect();
        if places.len() < ranks {
            log.warn(&format!(
                "{ranks} ranks share {} device(s), which is slower than a rank for each",
                places.len()
            ))?;
        }
        if cards.map(|card| (&card.name, &card.driver)).collect::<HashSet<_>>().len() > 1 {
            log.warn("the ranks differ in their cards or drivers, so results may not have one GPU's bits")?;
        }
        if (2..ranks).contains(&replicas) {
            log.warn(&format!(
                "each of the {replicas} replicas has one rank, so {} are idle",
                ranks - replicas
            ))?;
        }
        if std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1)
            && !self.cards[0].is_software
        {
            log.warn("rank 0, which runs the script and writes the files, is bound to one core: give it more, as `mpirun --bind-to none` does")?;
        }
        Ok(())
    }

    /// Lets the other ranks go, once this one has said all that it has to say.
    pub fn end(self, status: u8) {
        // They serve once the cards have been accepted, and only a team can dismiss them.
        match self.team.map_or(self.cards.is_empty(), |team| team.dismiss().is_ok()) {
            true => self.mpi.world.finish(),
            false => self.mpi.world.abort(status.max(1)),
        }
    }
}
