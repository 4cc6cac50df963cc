//! `CUDA_VISIBLE_DEVICES`. It is how a batch system gives a job its cards, and Vulkan ignores it, so without this a job
//! would take another's.

use super::{Error, Result};

pub(crate) const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";

const NVIDIA: u32 = 0x10de;

/// Leaves out NVIDIA's adapters that the variable does not list, if it is set. The others keep their places.
pub(super) fn only_listed(adapters: Vec<wgpu::Adapter>) -> Result<Vec<wgpu::Adapter>> {
    let Ok(list) = std::env::var(VISIBLE_DEVICES) else { return Ok(adapters) };
    let infos: Vec<_> = adapters.iter().map(wgpu::Adapter::get_info).collect();
    let cards =
        infos.iter().map(|info| (info.vendor == NVIDIA).then_some((info.backend, &*info.device_pci_bus_id)));
    let places = listed(&list, &cards.collect::<Vec<_>>(), uuid_at)?;
    if places.is_empty() && !adapters.is_empty() {
        return Err(Error::Argument(format!(
            "{VISIBLE_DEVICES} is `{list}`, which leaves no device to run on"
        )));
    }
    Ok(places.into_iter().map(|place| adapters[place].clone()).collect())
}

/// The UUID of the card at a PCI address, as Linux's driver shows it, or else as `nvidia-smi` does.
fn uuid_at(address: &str) -> Option<String> {
    let uuid_in =
        |text: &str| text.split_whitespace().find(|word| word.starts_with("GPU-")).map(str::to_owned);
    let shown =
        std::fs::read_to_string(format!("/proc/driver/nvidia/gpus/{}/information", address.to_lowercase()));
    shown.ok().and_then(|text| uuid_in(&text)).filter(|uuid| !uuid.contains('?')).or_else(|| {
        let mut query = std::process::Command::new("nvidia-smi");
        let answer =
            query.args(["--query-gpu=uuid", "--format=csv,noheader", "--id", address]).output().ok()?;
        uuid_in(&String::from_utf8_lossy(&answer.stdout))
    })
}

/// The places of the adapters to keep, in order. Each that is NVIDIA's is given by its backend and its PCI address.
///
/// Numbers count the cards in order of address, as Slurm and `nvidia-smi` do. As in CUDA, the list ends at an entry that
/// names no card, and a UUID may be cut short.
fn listed(
    list: &str,
    adapters: &[Option<(wgpu::Backend, &str)>],
    uuid_at: impl Fn(&str) -> Option<String>,
) -> Result<Vec<usize>> {
    let mut cards: Vec<_> =
        adapters.iter().enumerate().filter_map(|(place, card)| Some((card.as_ref()?, place))).collect();
    cards.sort_by_key(|((_, address), _)| address.to_lowercase());
    let mut chosen = Vec::new();
    for entry in list.split(',').map(str::trim).take_while(|_| !cards.is_empty()) {
        let is_uuid = entry.starts_with("GPU-") || entry.starts_with("MIG-");
        // Each backend shows a card once.
        let is_named =
            |&(rank, &(&(backend, address), _)): &(usize, &(&(wgpu::Backend, &str), usize))| match is_uuid {
                true => uuid_at(address).is_some_and(|uuid| uuid.starts_with(entry)),
                false => {
                    entry.parse()
                        == Ok(cards[..rank].iter().filter(|((other, _), _)| *other == backend).count())
                }
            };
        let named: Vec<_> = cards.iter().enumerate().filter(is_named).map(|(_, &(_, place))| place).collect();
        if named.is_empty() && is_uuid {
            return Err(Error::Argument(format!(
                "{VISIBLE_DEVICES} names `{entry}`, which is no whole card that Vulkan shows: name cards by their numbers"
            )));
        }
        if named.is_empty() || named.iter().any(|place| chosen.contains(place)) {
            break;
        }
        chosen.extend(named);
    }
    let mut chosen = chosen.into_iter();
    Ok((0..adapters.len())
        .filter_map(|place| if adapters[place].is_some() { chosen.next() } else { Some(place) })
        .collect())
}

/// The place of a rank's card, given each adapter's kind and PCI address, the best first. Unless a list has put them in order, their addresses do.
#[cfg(feature = "cli")]
pub(super) fn dealt<Kind: PartialEq>(
    adapters: &[(Kind, &str)],
    are_listed: bool,
    local_rank: usize,
) -> usize {
    let mut places: Vec<_> =
        (0..adapters.len()).filter(|&place| adapters[place].0 == adapters[0].0).collect();
    if !are_listed {
        places.sort_by_key(|&place| adapters[place].1.to_lowercase());
    }
    places[local_rank % places.len()]
}

#[cfg(all(test, feature = "cli"))]
#[test]
fn ranks_take_the_cards_in_turn_and_never_the_cpu_beside_them() {
    let adapters =
        [("card", "0000:C1:00.0"), ("card", "0000:1a:00.0"), ("card", "0000:4b:00.0"), ("cpu", "")];
    assert_eq!([0, 1, 2, 3].map(|rank| dealt(&adapters, false, rank)), [1, 2, 0, 1]);
    assert_eq!([0, 1, 2, 3].map(|rank| dealt(&adapters, true, rank)), [0, 1, 2, 0]);
    assert_eq!(dealt(&adapters[2..], true, 5), 0);
}

#[cfg(test)]
#[test]
fn cards_are_chosen_as_cuda_would_in_order_of_address() {
    let card = |address| Some((wgpu::Backend::Vulkan, address));
    let adapters = [card("0000:c1:00.0"), card("0000:1a:00.0"), card("0000:4b:00.0"), None];
    let uuid_at = |address: &str| Some(format!("GPU-{}0f-77", &address[5..7]));
    let cases: [(&str, &[usize]); 8] = [
        ("0", &[1, 3]),
        ("2, 1", &[0, 2, 3]),
        ("1,7,0", &[2, 3]),
        ("", &[3]),
        ("-1", &[3]),
        ("NoDevFiles", &[3]),
        ("GPU-4b0f-77,0", &[2, 1, 3]),
        ("GPU-c1", &[0, 3]),
    ];
    for (list, places) in cases {
        assert_eq!(listed(list, &adapters, uuid_at).unwrap(), places, "{list}");
    }
    for list in ["GPU-99", "MIG-1a0f-77"] {
        assert!(listed(list, &adapters, uuid_at).unwrap_err().to_string().contains(list));
        assert_eq!(listed(list, &[None], uuid_at).unwrap(), [0]);
    }
}
