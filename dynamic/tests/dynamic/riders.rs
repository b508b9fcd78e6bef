//! Seats and attachments: a rider is with its carrier, whatever happens to either.

use dee_cluster_protocol::record::{Action, BodyRecord, Event};
use dee_model::catalog::{BodyKind, Dynamic, Shape};
use dee_model::input::{Control, Input};
use dee_model::space::Vector;
use dee_model::vehicle::{Handling, Propulsion};

use crate::cluster::{assert_near, v, zone};
use crate::outdoors::{BACK, DRIVER, attachment, cart, loaded, on_land, seat, steer, with_seats};
use crate::scenes::{ball, block, cube, exactly, fixed, person};

#[test]
fn a_rider_reaches_its_seat_from_any_distance() {
    for from in [v(12.0, 0.0, 9.0), v(-20.0, 0.0, 9.0), v(-900.0, 0.0, 700.0)] {
        let mut cluster = loaded(2);
        let (cart, rider) = (cluster.spawn(&cart(), v(1.5, 0.7, 9.0)), cluster.player(from));
        cluster.tell(rider, seat(cart, "back"));
        cluster.run_until(0.3, |cluster| cluster.is_aboard(rider, cart, BACK));
        cluster.gateway.press(rider, Some(Input::toward(Vector::x(), 1.0)));
        cluster.run(1.0);
        assert!(cluster.is_aboard(rider, cart, BACK) && cluster.all_asleep(&[cart, rider]));
        assert_eq!(cluster.player_state(rider).control, Control::Carried);
        assert!(cluster.gateway.players[&rider].unapplied.len() < 10);
    }
}

#[test]
fn a_rider_that_is_loaded_asleep_beside_its_seat_is_saved_in_it() {
    let mut cluster = loaded(1);
    let cart = cluster.spawn(&cart(), v(9.0, 0.7, 9.0));
    let rider = cluster.spawn(&person(), v(14.0, 0.9, 9.0));
    cluster.tell(rider, seat(cart, "back"));
    cluster.run(0.3);
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&[cart, rider]));
    let stored = cluster.live(rider);
    let fresh = BodyRecord::new(rider, stored.entity_type, stored.world, cluster.live(cart).pose);
    let record = BodyRecord { mount: stored.mount.clone(), asleep: true, ..fresh };
    cluster.rules.destroy(rider);
    cluster.rules.place(zone(0, 0), None);
    cluster.settle();
    let rider = cluster.rules.add(record);
    cluster.rules.open([zone(0, 0)]);
    cluster.run(10.0);
    assert!(cluster.is_aboard(rider, cart, BACK) && cluster.all_asleep(&[cart, rider]));
    assert_near(cluster.rules.record(rider).pose.position, cluster.position(rider), 1e-3);
}

#[test]
fn riders_of_riders_follow_a_carrier_that_is_moved_far_away() {
    let mut cluster = loaded(2);
    let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, 9.0));
    let (lamp, overhead) = (cluster.spawn(&ball(0.1, 1.0), v(15.0, 0.1, 9.0)), v(0.0, 1.2, 0.0));
    cluster.tell(lamp, attachment(driver, overhead));
    for to in [v(-20.0, 0.7, 9.0), v(2000.0, 0.7, -3000.0)] {
        cluster.tell(cart, Action::MoveTo(exactly(to)));
        cluster
            .run_until(1.0, |it| it.is_aboard(driver, cart, DRIVER) && it.is_aboard(lamp, driver, overhead));
    }
}

#[test]
fn a_group_stays_whole_when_its_zones_move_unload_or_restart() {
    let mut cluster = loaded(2);
    // The back seat is over the border.
    let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, -0.5));
    let arrow = Dynamic::new(BodyKind::Projectile { lifetime: 0.1 }, Shape::Ball { radius: 0.02 });
    let (passenger, arrow) =
        (cluster.spawn(&person(), v(14.0, 0.9, 5.0)), cluster.spawn(&arrow, v(5.0, 3.0, 5.0)));
    cluster.run(0.5);
    cluster.tell(passenger, seat(cart, "back"));
    cluster.tell(arrow, attachment(cart, v(0.0, 0.0, 1.4)));
    let offsets = [(driver, DRIVER), (passenger, BACK), (arrow, v(0.0, 0.0, 1.4))];
    for change in 0..6 {
        match change {
            0 | 1 => cluster.rules.place(zone(0, -1), Some(change)),
            2 => {
                cluster.rules.place(zone(0, -1), None);
                cluster.settle();
                assert!(offsets.iter().all(|(rider, _)| cluster.owner(*rider).is_none()));
                cluster.rules.open([zone(0, -1)]);
            }
            _ => {
                cluster.gateway.press(driver, steer(1.0, 0.2));
                cluster.watch();
                cluster.run(0.7);
                cluster.restart();
            }
        }
        cluster.run(0.2);
        assert!(
            offsets.iter().all(|(rider, offset)| cluster.is_aboard(*rider, cart, *offset)),
            "after {change}"
        );
    }
}

#[test]
fn a_rider_stands_on_the_side_of_its_seat_unless_that_is_blocked() {
    for (walled, x) in [(false, 7.65), (true, 10.35)] {
        let mut cluster = loaded(1);
        let (_, driver) = cluster.driven(&cart(), v(9.0, 0.7, 9.0));
        if walled {
            cluster.spawn(&fixed(block(0.1, 4.0, 8.0)), v(8.12, 2.0, 9.0));
        }
        assert_near(cluster.ask(driver, Action::Dismount(None)).position, v(x, 0.9, 8.5), 0.02);
        cluster.tell(driver, Action::Dismount(None));
    }
}

#[test]
fn a_sailor_stands_into_the_water_beside_the_boat() {
    let mut cluster = on_land(1, |_, _| 2.0, Some(10.0));
    let kind = BodyKind::Vehicle(Handling { moves: Propulsion::Boat, ..Handling::DEFAULT });
    let (boat, sailor) =
        cluster.driven(&with_seats(Dynamic::new(kind, block(1.6, 0.6, 3.0))), v(9.0, 10.0, 9.0));
    cluster.tell(sailor, Action::Dismount(None));
    cluster.run(0.2);
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&[sailor]));
    let beside = cluster.position(sailor) - cluster.position(boat);
    assert!(
        (1.2..2.0).contains(&beside.xz().norm()) && (9.0..10.0).contains(&cluster.position(sailor).y),
        "{beside:?}"
    );
}

#[test]
fn a_carried_crate_collides_with_nothing_and_is_thrown_from_inside_its_carrier() {
    let mut cluster = loaded(2);
    let (porter, carried) = (cluster.player(v(-4.0, 0.0, 9.0)), cluster.spawn(&cube(), v(-8.0, 0.5, 9.0)));
    let bystander = cluster.spawn(&cube(), v(0.5, 0.5, 10.1));
    cluster.tell(carried, attachment(porter, v(0.6, 0.0, 0.0)));
    cluster.gateway.press(porter, Some(Input::toward(Vector::x(), 1.0)));
    cluster.run(2.0);
    cluster.gateway.press(porter, None);
    cluster.run(0.5);
    assert!(cluster.is_aboard(carried, porter, v(0.6, 0.0, 0.0)) && cluster.position(porter).x > 3.5);
    assert_near(cluster.position(bystander), v(0.5, 0.5, 10.1), 0.01);
    assert!(
        cluster.ask(carried, Action::Impulse(Vector::y())).refusal.is_some_and(|it| it.contains("carried"))
    );
    cluster.tell(carried, Action::Dismount(Some(v(8.0, 4.0, 0.0))));
    cluster.run(0.5);
    assert_near(cluster.velocity(carried), v(8.0, -0.9, 0.0), 0.3);
}

#[test]
fn a_rider_on_scenery_belongs_where_its_seat_is_and_follows_a_move() {
    let mut cluster = loaded(2);
    let bench = cluster.spawn(&with_seats(fixed(block(1.0, 0.5, 2.0))), v(-0.2, 0.25, 9.0));
    let sitter = cluster.player(v(-200.0, 0.0, 9.0));
    cluster.tell(sitter, seat(bench, "back"));
    for at in [v(-0.2, 0.25, 9.0), v(-9.0, 0.25, 9.0), v(700.0, 0.25, 9.0)] {
        cluster.tell(bench, Action::MoveTo(exactly(at)));
        cluster.run(1.0);
        assert_near(cluster.position(sitter), at + BACK, 1e-9);
        let home = cluster.view(sitter).expect("it is loaded").zone;
        assert!(cluster.all_asleep(&[sitter]) && cluster.owner(sitter) == Some(cluster.rules.map[&home]));
    }
}

#[test]
fn the_rider_of_a_destroyed_carrier_comes_down_when_it_is_told_however_late() {
    for delay_s in [0.0, 2.0] {
        let mut cluster = loaded(2);
        let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, 9.0));
        cluster.rules.destroy(cart);
        cluster.run(delay_s);
        cluster.tell(driver, Action::Dismount(None));
        cluster.run(1.5);
        assert_near(cluster.position(driver), v(8.6, 0.9, 8.5), 0.02);
    }
}

#[test]
fn a_rider_falls_out_of_the_world_with_its_carrier_once() {
    let mut cluster = loaded(1);
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.ground = false));
    let carrier = cluster.throw(&with_seats(cube()), v(9.0, -950.0, 9.0), v(0.0, -50.0, 0.0));
    let rider = cluster.listener(&person(), v(5.0, 0.0, 9.0));
    cluster.tell(rider, seat(carrier, "back"));
    cluster.run(2.0);
    cluster.tell(rider, Action::Dismount(None));
    cluster.run(0.5);
    assert_eq!(cluster.count_events(rider, |event| *event == Event::OutOfBounds), 1);
    cluster.tell(rider, Action::MoveTo(exactly(v(5.0, 0.0, 9.0))));
}

#[test]
fn two_bodies_that_swap_places_can_hear_of_it_in_either_order() {
    let mut cluster = loaded(1);
    let [a, b] = [5.0, 9.0].map(|x| cluster.spawn(&cube(), v(x, 0.5, 9.0)));
    let above = v(0.0, 2.0, 0.0);
    cluster.tell(a, attachment(b, above));
    cluster.tell(b, attachment(a, above));
    cluster.run(0.1);
    cluster.tell(a, Action::Dismount(None));
    cluster.run(2.0);
    let BodyRecord { mount, pose, .. } = cluster.live(a);
    assert!(mount.is_none() && pose.position.y < 0.6 && cluster.is_aboard(b, a, above));
}
