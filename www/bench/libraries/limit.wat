;; Reads one range and writes another, each once, interleaved in proportion. No pooling kernel can do less.
(module
  (import "limit" "memory" (memory 0))
  ;; $reads and $writes count blocks of 128 bytes. The bits that were read are returned, so that no load is dead.
  (func (export "stream") (param $from i32) (param $reads i32) (param $to i32) (param $writes i32) (result i32)
    (local $blocks i32) (local $credit i32) (local $bits v128)
    (local.set $blocks (i32.add (local.get $reads) (local.get $writes)))
    (loop $next
      (if (i32.ge_s (local.get $credit) (i32.const 0))
        (then
          (local.set $bits (v128.xor (local.get $bits) (v128.or
            (v128.or
              (v128.or (v128.load offset=0 (local.get $from)) (v128.load offset=16 (local.get $from)))
              (v128.or (v128.load offset=32 (local.get $from)) (v128.load offset=48 (local.get $from))))
            (v128.or
              (v128.or (v128.load offset=64 (local.get $from)) (v128.load offset=80 (local.get $from)))
              (v128.or (v128.load offset=96 (local.get $from)) (v128.load offset=112 (local.get $from)))))))
          (local.set $from (i32.add (local.get $from) (i32.const 128)))
          (local.set $credit (i32.sub (local.get $credit) (local.get $writes))))
        (else
          (v128.store offset=0 (local.get $to) (local.get $bits))
          (v128.store offset=16 (local.get $to) (local.get $bits))
          (v128.store offset=32 (local.get $to) (local.get $bits))
          (v128.store offset=48 (local.get $to) (local.get $bits))
          (v128.store offset=64 (local.get $to) (local.get $bits))
          (v128.store offset=80 (local.get $to) (local.get $bits))
          (v128.store offset=96 (local.get $to) (local.get $bits))
          (v128.store offset=112 (local.get $to) (local.get $bits))
          (local.set $to (i32.add (local.get $to) (i32.const 128)))
          (local.set $credit (i32.add (local.get $credit) (local.get $reads)))))
      (br_if $next (local.tee $blocks (i32.sub (local.get $blocks) (i32.const 1)))))
    (v128.any_true (local.get $bits))))
