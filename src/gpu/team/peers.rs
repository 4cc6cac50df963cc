//! What servers do with each other: exchanging parcels, and taking turns on a card that they share.
//!
//! A driver that has work from two processes slices the card's time finely, which costs about 15%. So from [`Server::take_turn`] until their next
//! exchange, *mates* have the card one after the other. The last keeps it through that exchange, so that the card works while the parcels travel.

use std::time::Duration;

use bytemuck::Pod;

use super::orders::{seal, unseal};
use super::{Channel, Server, wait_for};
use crate::gpu::{Error, Result};

impl Server {
    fn receive(&mut self, peer: usize) -> Result<Vec<u8>> {
        let message =
            wait_for(&*self.link, self.gpu.alert_for(), || self.link.try_receive(peer, Channel::Peers));
        unseal(message).inspect_err(|failure| self.fail(failure.clone())).map_err(Error::Device)
    }

    /// Gives each of the first so many ranks its parcel, and returns what each has given this one. All of them must call it.
    pub fn exchange<T: Pod>(&mut self, parcels: Vec<Vec<T>>) -> Result<Vec<Vec<T>>> {
        let bytes = self
            .exchange_bytes(parcels.iter().map(|parcel| bytemuck::cast_slice(parcel).to_vec()).collect())?;
        Ok(bytes.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect())
    }

    /// The same without a copy, if each parcel has room for another byte.
    pub fn exchange_bytes(&mut self, mut parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        // The parcels have come from the device, so what it was given before is done.
        self.reply_to_earlier_orders()?;
        self.end_turn()?;
        let rank = self.rank();
        let peers = (0..parcels.len()).filter(|&peer| peer != rank);
        for peer in peers.clone() {
            self.link.send(peer, Channel::Peers, seal(Ok(std::mem::take(&mut parcels[peer]))));
        }
        for peer in peers {
            parcels[peer] = self.receive(peer)?;
        }
        // Or a peer would get the rest of its parcel only once this rank has waited for its device.
        wait_for(&*self.link, Duration::ZERO, || (!self.link.is_sending(Some(Channel::Peers))).then_some(()));
        Ok(parcels)
    }

    /// Waits until this rank's mates among the first so many have had their turns. All must call it, straight after an exchange.
    pub fn take_turn(&mut self, ranks: usize) -> Result<()> {
        let mates: Vec<_> = self.link.mates().iter().copied().filter(|&mate| mate < ranks).collect();
        let Some(place) = mates.iter().position(|&mate| mate == self.rank()).filter(|_| mates.len() > 1)
        else {
            return Ok(());
        };
        if place + 1 == mates.len() {
            self.next_mate = Some(mates[0]);
            self.end_turn()?;
        }
        self.receive(mates[(place + mates.len() - 1) % mates.len()])?;
        self.next_mate = mates.get(place + 1).copied();
        Ok(())
    }

    /// Lets the next mate go on, if one waits, once the device has done all that it has been given.
    pub(super) fn end_turn(&mut self) -> Result<()> {
        if let Some(mate) = self.next_mate.take() {
            let mut recorder = self.gpu.recorder();
            let end = recorder.read_parts::<u32>(&[], 0)?;
            recorder.submit().and_then(|()| end.wait_if_possible())?;
            self.link.send(mate, Channel::Peers, seal(Ok(Vec::new())));
        }
        Ok(())
    }
}
